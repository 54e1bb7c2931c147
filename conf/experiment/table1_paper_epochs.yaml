# @package _global_
# Table 1, like for like: each network's objective and accuracy against the length of its training.
defaults: [table1_paper, _self_]

name: table1_paper_epochs
only: [DLC, CrowdDeepAE, CLA]
grid:
  DLC: {epochs: [30, 100, 300, 1000, 3000, 10000]}
  CrowdDeepAE: {epochs: [30, 100, 300, 1000]}
  CLA: {epochs: [500, 1500, 4500, 13500], draws: [1]}
runs: 1
focus: null
record: .cla.record_objective
reports: [.cla.draw_convergence]

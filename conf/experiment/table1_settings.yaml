# @package _global_
# Table 1, with our defaults: do its networks owe their places to the length of their training?
defaults: [table1, _self_]

name: table1_settings
only: [DLC, CrowdDeepAE, CLA]
grid:
  DLC: {epochs: [30, 100, 300]}
  CrowdDeepAE: {epochs: [30, 100, 300]}
  CLA: {epochs: [30, 100, 300]}
axis: data.held_out
values: [0, 0.2]
runs: 3
focus: null
reports: [.choosing.report]

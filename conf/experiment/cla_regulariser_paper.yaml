# @package _global_
# Yin et al., figure 5, with the paper's settings: the priors beside the mean ELBO, and its sum.
defaults: [{override /data: reuters}]

name: cla_regulariser_paper
data: {text: lda}
method: {preset: paper, draws: 1}
methods:
  - {name: cla, label: none, regulariser: none}
  - {name: cla, label: "uniform, mean", regulariser: uniform}
  - {name: cla, label: "full, mean"}
  - {name: cla, label: "uniform, sum", regulariser: uniform, reduction: sum}
  - {name: cla, label: "full, sum", reduction: sum}
runs: 1
metric: accuracy
record: .cla.record
reports: [.cla.draw_sizes]

# @package _global_
# How often the default ends below plain pooling, on panels that cross the traits which mislead it.
# Narrow it with data.kind=ratings, or fix a trait, as in data.assignment=teams.
defaults: [{override /data: custom}]

name: panels
data: {function: .panels.draw}
methods: [auto]
axis: data.kind
values: [labels, ordered, ratings, probabilities, answers, questions]
runs: 300
seed: 5000  # lower seeds guided the design
metric: gain
best: max
record: .collapses.record
reports: [.collapses.report]

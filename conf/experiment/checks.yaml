# @package _global_
# What checked items are worth, on the public sets of labels that have 400 or more truths.
# For a folder of your own: data=corpus data.path=FOLDER.
defaults: [{override /data: public}]

name: checks
data: {sets: [dog, rte, trec, web, ms, sp, zencrowd, product, face, ensemble, rules]}
methods:
  - {name: auto, label: "auto, then learn"}
  - {name: .rivals.LogisticRegression, label: logistic regression on the votes}
  - {name: .rivals.BestAnnotator, label: best single annotator}
axis: data.checks
values: [10, 30, 100, 300]
runs: 5
metric: accuracy
record: .checks.record
reports: [.checks.report]

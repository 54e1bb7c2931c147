# @package _global_
# Yin et al., table 1: their twelve methods, with our defaults and our best features.
# max_iter is raised, so that every EM converges.
defaults: [{override /data: features}]

name: table1
methods:
  - {name: majority, label: MV}
  - {name: truthfinder, label: TF}
  - {name: dawid_skene, label: DS, max_iter: 2000}
  - {name: ibcc, label: IBCC, max_iter: 2000}
  - {name: dare, label: DARE}
  - {name: laa, label: LAA}
  - {name: momresp, label: MomResp, max_iter: 2000}
  - {name: lfc, label: LC, max_iter: 2000}
  - {name: crowd_layer, label: DLC}
  - {name: multi_labeler, label: ML, max_iter: 2000}
  - {name: crowd_deep_ae, label: CrowdDeepAE}
  - {name: cla, label: CLA}
runs: 20
metric: accuracy
focus: CLA
reports: [.tables.comparison, .plots.plot]

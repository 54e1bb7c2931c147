# @package _global_
# What each part of auto is worth: the default, and the default less one part.
defaults: [{override /data: public}]

name: ablate_auto
data:
  # The ensemble suite is here less its two DREAM sets, which would take most of the time.
  sets: [crowd, magic, tree3k, mniste, csgo, microagg2, artichars, gesture, pacs, cola, llmjudge, rules]
methods:
  - majority
  - auto
  - {name: auto, label: no rules, without: [rules]}
  - {name: auto, label: no copies, without: [copies]}
  - {name: auto, label: no presence, without: [presence]}
  - {name: auto, label: no tree, without: [tree]}
  - {name: auto, label: no blend, without: [blend]}
  - {name: auto, label: no weights, without: [weights]}
  - {name: auto, label: no one_coin, without: [one_coin]}
  - {name: auto, label: no caution, without: [caution]}
  - {name: auto, label: no flattening, without: [flattening]}
  - {name: auto, label: no plain, without: [plain]}
runs: 1
metric: accuracy
focus: auto
record: .corpus.record
reports: [.corpus.report]

# @package _global_
# Table 1, like for like: held-out votes choose each setting that a method's source leaves open.
defaults: [table1_paper, _self_]

name: table1_paper_settings
only: [MomResp, LC, DLC, ML, CrowdDeepAE, CLA]
grid:
  MomResp: {feature_weight: [1, 2, 5, 10, 20]}
  LC: {variance: [0.5, 5, 50, 500]}
  DLC: {dropout: [0, 0.25, 0.5, 0.75]}
  ML: {variance: [0.5, 5, 50, 1.0e+6], slope_variance: [1, 1.0e+6]}
  CrowdDeepAE: {vote_weight: [0, 0.1, 0.3, 1], exponent_penalty: [1, 1000]}
  CLA: {pretrain_steps: [200, 2000], draws: [1]}  # five draws take three times as long
axis: data.held_out
values: [0, 0.2]
runs: 3
focus: null
record: null
reports: [.choosing.report]

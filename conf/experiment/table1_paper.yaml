# @package _global_
# Yin et al., table 1, like for like: LDA topics, K coins per annotator, and the sources' forms.
# The settings that a source leaves open are those that table1_paper_settings chooses, and the
# epochs those at which table1_paper_epochs finds the objective converged.
# CLA has the paper's.
defaults: [table1, {override /data: reuters}, _self_]

name: table1_paper
data: {text: lda}
methods:
  - {name: majority, label: MV}
  - {name: truthfinder, label: TF}
  - {name: dawid_skene, label: DS, max_iter: 2000}
  - {name: ibcc, label: IBCC, max_iter: 2000}
  - {name: dare, label: DARE, discrimination_shape: 100}
  - {name: laa, label: LAA, form: source, epochs: 100, learning_rate: 0.005}
  - name: momresp
    label: MomResp
    annotator_model: k_coin
    form: source
    max_iter: 2000
    feature_weight: 2
  - {name: lfc, label: LC, annotator_model: k_coin, smoothing: 0, max_iter: 2000, variance: 5}
  - name: crowd_layer
    label: DLC
    annotator_model: k_coin
    form: source
    vote_weight: 0
    epochs: 3000
    dropout: 0.5
  - name: multi_labeler
    label: ML
    annotator_model: k_coin
    offset_variance: 1.0e+6
    max_iter: 2000
    variance: 5
    slope_variance: 1.0e+6
  - name: crowd_deep_ae
    label: CrowdDeepAE
    annotator_model: k_coin
    epochs: 300
    exponent_penalty: 1000
    vote_weight: 0.1
  - {name: cla, label: CLA, preset: paper, pretrain_steps: 200}
record: .cla.record

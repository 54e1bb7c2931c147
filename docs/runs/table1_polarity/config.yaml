version: 3
command: python -m experiments.sweep experiment=table1_paper data=polarity 'only=[IBCC,CLA]' runs=2 name=table1_polarity out=outputs/table1_polarity
directory: .
started: '2027-01-02T06:04:43+00:00'
git:
  commit: f9719cb0cbfc7d8037f02d459b3818c83c2a5a65
  dirty: false
blindens_git:
  commit: f9719cb0cbfc7d8037f02d459b3818c83c2a5a65
  dirty: false
versions:
  blindens: 0.1.0
  python: 3.11.7
  jax: 0.10.2
  jaxlib: 0.10.2
  flax: 0.12.8
  optax: 0.2.9
  numpy: 2.4.6
  pandas: 3.1.2
  scipy: 1.17.1
  scikit-learn: 1.9.1
  hydra-core: 1.3.8
  machine: Linux-7.3.0-fc-v793-x86_64-with-glibc2.36
devices:
- 'cpu: x86_64'
jobs:
- name: table1_polarity
  out: outputs/table1_polarity
  data:
    name: polarity
    text: lda
  method: {}
  methods:
  - name: majority
    label: MV
  - name: truthfinder
    label: TF
  - name: dawid_skene
    label: DS
    max_iter: 2000
  - name: ibcc
    label: IBCC
    max_iter: 2000
  - name: dare
    label: DARE
    discrimination_shape: 100
  - name: laa
    label: LAA
    form: source
    epochs: 100
    learning_rate: 0.005
  - name: momresp
    label: MomResp
    annotator_model: k_coin
    form: source
    max_iter: 2000
    feature_weight: 2
  - name: lfc
    label: LC
    annotator_model: k_coin
    smoothing: 0
    max_iter: 2000
    variance: 5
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
    offset_variance: 1000000.0
    max_iter: 2000
    variance: 5
    slope_variance: 1000000.0
  - name: crowd_deep_ae
    label: CrowdDeepAE
    annotator_model: k_coin
    epochs: 300
    exponent_penalty: 1000
    vote_weight: 0.1
  - name: cla
    label: CLA
    preset: paper
    pretrain_steps: 200
  only:
  - IBCC
  - CLA
  axis: null
  values: []
  grid: {}
  runs: 2
  seed: 0
  metric: accuracy
  best: null
  focus: CLA
  record: .cla.record
  reports:
  - .tables.comparison
  - .plots.plot
  resume: true
  check_code: true
  report_only: false
  replay: null
  batch_gb: 0.5
  devices: null
  platform: null
  distributed: false
  cluster: {}
settings:
  9e99f61c384ad379:
    data: polarity
    suite: features
    source: public
    method: ibcc
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.right: 4.0
    method.wrong: 1.0
    method.give_groups: false
  f87aeffb3253ce7c:
    data: polarity
    suite: features
    source: public
    method: cla
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.preset: paper
    method.clusters: 200
    method.embedding: 40
    method.hidden: null
    method.epochs: 1500
    method.batch_size: 0
    method.learning_rate: 0.001
    method.pretrain_steps: 200
    method.pretrain_rate: 0.02
    method.draws: 5
    method.blur: 0.0
    method.annotator_model: k_coin
    method.feature_model: null
    method.scale: true
    method.embedding_variance: 1.0
    method.start: demo
    method.regulariser: full
    method.shared_lambda: true
    method.reduction: mean
    method.own_prior: true
    method.readout: clusters
    method.text: lda
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
rows:
- label: IBCC
  reported: true
  keys: 9e99f61c384ad379-0 9e99f61c384ad379-1
- label: CLA
  reported: true
  keys: f87aeffb3253ce7c-0 f87aeffb3253ce7c-1
earlier: []

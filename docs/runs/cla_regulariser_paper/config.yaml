version: 3
command: python -m experiments.sweep experiment=cla_regulariser_paper out=outputs/cla_regulariser_paper
directory: .
started: '2027-01-02T06:32:48+00:00'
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
- name: cla_regulariser_paper
  out: outputs/cla_regulariser_paper
  data:
    name: reuters
    text: lda
  method:
    preset: paper
    draws: 1
  methods:
  - name: cla
    label: none
    regulariser: none
  - name: cla
    label: uniform, mean
    regulariser: uniform
  - name: cla
    label: full, mean
  - name: cla
    label: uniform, sum
    regulariser: uniform
    reduction: sum
  - name: cla
    label: full, sum
    reduction: sum
  only: []
  axis: null
  values: []
  grid: {}
  runs: 1
  seed: 0
  metric: accuracy
  best: null
  focus: null
  record: .cla.record
  reports:
  - .cla.draw_sizes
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
  4854e603a585afde:
    data: reuters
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
    method.draws: 1
    method.blur: 0.0
    method.annotator_model: k_coin
    method.feature_model: null
    method.scale: true
    method.embedding_variance: 1.0
    method.start: demo
    method.regulariser: none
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
  3956560d240a0ad2:
    data: reuters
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
    method.draws: 1
    method.blur: 0.0
    method.annotator_model: k_coin
    method.feature_model: null
    method.scale: true
    method.embedding_variance: 1.0
    method.start: demo
    method.regulariser: uniform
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
  9d0c91b62b263917:
    data: reuters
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
    method.draws: 1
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
  1af1251309d199bf:
    data: reuters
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
    method.draws: 1
    method.blur: 0.0
    method.annotator_model: k_coin
    method.feature_model: null
    method.scale: true
    method.embedding_variance: 1.0
    method.start: demo
    method.regulariser: uniform
    method.shared_lambda: true
    method.reduction: sum
    method.own_prior: true
    method.readout: clusters
    method.text: lda
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
  96dcbdbd2e7d1cb7:
    data: reuters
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
    method.draws: 1
    method.blur: 0.0
    method.annotator_model: k_coin
    method.feature_model: null
    method.scale: true
    method.embedding_variance: 1.0
    method.start: demo
    method.regulariser: full
    method.shared_lambda: true
    method.reduction: sum
    method.own_prior: true
    method.readout: clusters
    method.text: lda
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
rows:
- label: none
  reported: true
  keys: 4854e603a585afde-0
- label: uniform, mean
  reported: true
  keys: 3956560d240a0ad2-0
- label: full, mean
  reported: true
  keys: 9d0c91b62b263917-0
- label: uniform, sum
  reported: true
  keys: 1af1251309d199bf-0
- label: full, sum
  reported: true
  keys: 96dcbdbd2e7d1cb7-0
earlier: []

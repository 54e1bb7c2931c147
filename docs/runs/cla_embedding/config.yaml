version: 3
command: python -m experiments.sweep experiment=cla_embedding data=reuters out=outputs/cla_embedding
directory: .
started: '2027-01-02T06:39:52+00:00'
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
- name: cla_embedding
  out: outputs/cla_embedding
  data:
    name: reuters
    sets:
    - reuters
    - labelme
  method: {}
  methods:
  - name: cla
    label: CLA
    readout: clusters
    clusters: 200
  - name: majority
    label: majority vote
  only: []
  axis: method.embedding
  values:
  - 10
  - 40
  - 100
  grid: {}
  runs: 5
  seed: 0
  metric: accuracy
  best: null
  focus: null
  record: .cla.record
  reports:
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
  9d2ac59b5de62270:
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
    data.text: null
    method.preset: default
    method.clusters: 200
    method.embedding: 10
    method.hidden: null
    method.epochs: null
    method.batch_size: null
    method.learning_rate: null
    method.pretrain_steps: null
    method.pretrain_rate: null
    method.draws: null
    method.blur: null
    method.annotator_model: null
    method.feature_model: null
    method.scale: true
    method.embedding_variance: null
    method.start: null
    method.regulariser: full
    method.shared_lambda: null
    method.reduction: null
    method.own_prior: null
    method.readout: clusters
    method.text: null
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
  91d0999c0d07e4e5:
    data: reuters
    suite: features
    source: public
    method: majority
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.give_groups: false
  d4fd2c839d99b62d:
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
    data.text: null
    method.preset: default
    method.clusters: 200
    method.embedding: 40
    method.hidden: null
    method.epochs: null
    method.batch_size: null
    method.learning_rate: null
    method.pretrain_steps: null
    method.pretrain_rate: null
    method.draws: null
    method.blur: null
    method.annotator_model: null
    method.feature_model: null
    method.scale: true
    method.embedding_variance: null
    method.start: null
    method.regulariser: full
    method.shared_lambda: null
    method.reduction: null
    method.own_prior: null
    method.readout: clusters
    method.text: null
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
  8e4fb73b7fb24c7e:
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
    data.text: null
    method.preset: default
    method.clusters: 200
    method.embedding: 100
    method.hidden: null
    method.epochs: null
    method.batch_size: null
    method.learning_rate: null
    method.pretrain_steps: null
    method.pretrain_rate: null
    method.draws: null
    method.blur: null
    method.annotator_model: null
    method.feature_model: null
    method.scale: true
    method.embedding_variance: null
    method.start: null
    method.regulariser: full
    method.shared_lambda: null
    method.reduction: null
    method.own_prior: null
    method.readout: clusters
    method.text: null
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
rows:
- label: CLA
  reported: true
  keys: 9d2ac59b5de62270-0 9d2ac59b5de62270-1 9d2ac59b5de62270-2 9d2ac59b5de62270-3 9d2ac59b5de62270-4
- label: majority vote
  reported: true
  keys: 91d0999c0d07e4e5-0 91d0999c0d07e4e5-1 91d0999c0d07e4e5-2 91d0999c0d07e4e5-3 91d0999c0d07e4e5-4
- label: CLA
  reported: true
  keys: d4fd2c839d99b62d-0 d4fd2c839d99b62d-1 d4fd2c839d99b62d-2 d4fd2c839d99b62d-3 d4fd2c839d99b62d-4 8e4fb73b7fb24c7e-0 8e4fb73b7fb24c7e-1 8e4fb73b7fb24c7e-2 8e4fb73b7fb24c7e-3 8e4fb73b7fb24c7e-4
earlier: []

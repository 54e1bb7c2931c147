version: 3
command: python -m experiments.sweep experiment=cla_regulariser data=reuters out=outputs/cla_regulariser
directory: .
started: '2027-01-02T06:41:07+00:00'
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
- name: cla_regulariser
  out: outputs/cla_regulariser
  data:
    name: reuters
    sets:
    - reuters
    - labelme
  method:
    readout: clusters
    clusters: 200
    embedding: 40
  methods:
  - name: cla
    label: none, from k-means
    regulariser: none
  - name: cla
    label: uniform, from k-means
    regulariser: uniform
  - name: cla
    label: full, from k-means
  - name: cla
    label: none, uninformed
    regulariser: none
    start: uninformed
  - name: cla
    label: uniform, uninformed
    regulariser: uniform
    start: uninformed
  - name: cla
    label: full, uninformed
    start: uninformed
  only: []
  axis: null
  values: []
  grid: {}
  runs: 5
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
  b0e49406e0e81257:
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
    method.regulariser: none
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
  bb960bda9524bbfc:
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
    method.regulariser: uniform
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
  b89f383ca4ff740a:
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
    method.start: uninformed
    method.regulariser: none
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
  eb008fce576fe1a6:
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
    method.start: uninformed
    method.regulariser: uniform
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
  efbc0c17192ad93e:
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
    method.start: uninformed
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
- label: none, from k-means
  reported: true
  keys: b0e49406e0e81257-0 b0e49406e0e81257-1 b0e49406e0e81257-2 b0e49406e0e81257-3 b0e49406e0e81257-4
- label: uniform, from k-means
  reported: true
  keys: bb960bda9524bbfc-0 bb960bda9524bbfc-1 bb960bda9524bbfc-2 bb960bda9524bbfc-3 bb960bda9524bbfc-4
- label: full, from k-means
  reported: true
  keys: d4fd2c839d99b62d-0 d4fd2c839d99b62d-1 d4fd2c839d99b62d-2 d4fd2c839d99b62d-3 d4fd2c839d99b62d-4
- label: none, uninformed
  reported: true
  keys: b89f383ca4ff740a-0 b89f383ca4ff740a-1 b89f383ca4ff740a-2 b89f383ca4ff740a-3 b89f383ca4ff740a-4
- label: uniform, uninformed
  reported: true
  keys: eb008fce576fe1a6-0 eb008fce576fe1a6-1 eb008fce576fe1a6-2 eb008fce576fe1a6-3 eb008fce576fe1a6-4
- label: full, uninformed
  reported: true
  keys: efbc0c17192ad93e-0 efbc0c17192ad93e-1 efbc0c17192ad93e-2 efbc0c17192ad93e-3 efbc0c17192ad93e-4
earlier: []

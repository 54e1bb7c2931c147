version: 3
command: python -m experiments.sweep experiment=cla_tsne data=reuters out=outputs/cla_tsne
directory: .
started: '2027-01-02T06:43:04+00:00'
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
- name: cla_tsne
  out: outputs/cla_tsne
  data:
    name: reuters
    sets:
    - reuters
    - labelme
  method: {}
  methods:
  - name: cla
    label: CLA
  only: []
  axis: null
  values: []
  grid: {}
  runs: 1
  seed: 0
  metric: accuracy
  best: null
  focus: null
  record: .cla.record_embedding
  reports:
  - .cla.draw_embedding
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
  8c3264bb91e7436e:
    data: reuters
    suite: features
    source: public
    method: cla
    record: .cla.record_embedding
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.preset: default
    method.clusters: null
    method.embedding: null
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
    method.readout: null
    method.text: null
    method.network: null
    method.optimizer: adam
    method.estimator: enumeration
    method.checkpoint: null
    method.give_groups: false
rows:
- label: CLA
  reported: true
  keys: 8c3264bb91e7436e-0
earlier: []

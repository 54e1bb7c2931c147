version: 3
command: python -m experiments.sweep experiment=table1_paper_epochs check_code=false out=outputs/table1_paper_epochs
directory: .
started: '2027-01-02T06:22:52+00:00'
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
- name: table1_paper_epochs
  out: outputs/table1_paper_epochs
  data:
    name: reuters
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
  - DLC
  - CrowdDeepAE
  - CLA
  axis: null
  values: []
  grid:
    DLC:
      epochs:
      - 30
      - 100
      - 300
      - 1000
      - 3000
      - 10000
    CrowdDeepAE:
      epochs:
      - 30
      - 100
      - 300
      - 1000
    CLA:
      epochs:
      - 500
      - 1500
      - 4500
      - 13500
      draws:
      - 1
  runs: 1
  seed: 0
  metric: accuracy
  best: null
  focus: null
  record: .cla.record_objective
  reports:
  - .cla.draw_convergence
  resume: true
  check_code: false
  report_only: false
  replay: null
  batch_gb: 0.5
  devices: null
  platform: null
  distributed: false
  cluster: {}
settings:
  d9ed96ae5efa1e65:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  0fa4e4d1669279d0:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 100
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  7a51c56b8d549ad2:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 300
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  3ab3dc96605c7799:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 1000
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  ebe9f823e8b8a35c:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 3000
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  28b9f0787b8bfa80:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 10000
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0
    method.annotator_model: k_coin
    method.text: svd
    method.form: source
    method.smoothing: 2.0
    method.give_groups: false
  0acac1011625e818:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.1
    method.annotator_model: k_coin
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: 1000
    method.give_groups: false
  279c92d3f510fba8:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 100
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.1
    method.annotator_model: k_coin
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: 1000
    method.give_groups: false
  a055c70d1e4e0b1f:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 300
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.1
    method.annotator_model: k_coin
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: 1000
    method.give_groups: false
  72f16ad1218f9dfa:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: .cla.record_objective
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.epochs: 1000
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.1
    method.annotator_model: k_coin
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: 1000
    method.give_groups: false
  a6d6030c476c3d84:
    data: reuters
    suite: features
    source: public
    method: cla
    record: .cla.record_objective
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
    method.epochs: 500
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
  ea1711bd15ad849d:
    data: reuters
    suite: features
    source: public
    method: cla
    record: .cla.record_objective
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
  fc0829eb4c170dde:
    data: reuters
    suite: features
    source: public
    method: cla
    record: .cla.record_objective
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
    method.epochs: 4500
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
  e634584a561f42f5:
    data: reuters
    suite: features
    source: public
    method: cla
    record: .cla.record_objective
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
    method.epochs: 13500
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
rows:
- label: DLC
  reported: true
  keys: d9ed96ae5efa1e65-0 0fa4e4d1669279d0-0 7a51c56b8d549ad2-0 3ab3dc96605c7799-0 ebe9f823e8b8a35c-0 28b9f0787b8bfa80-0
- label: CrowdDeepAE
  reported: true
  keys: 0acac1011625e818-0 279c92d3f510fba8-0 a055c70d1e4e0b1f-0 72f16ad1218f9dfa-0
- label: CLA
  reported: true
  keys: a6d6030c476c3d84-0 ea1711bd15ad849d-0 fc0829eb4c170dde-0 e634584a561f42f5-0
earlier:
- command: python -m experiments.sweep experiment=table1_paper_epochs out=outputs/table1_paper_epochs
  directory: .
  started: '2027-01-02T05:48:43+00:00'
  git:
    commit: d312b06ffa1655b5d1f87fb3e9832e22fd1a4f18
    dirty: false
  blindens_git:
    commit: d312b06ffa1655b5d1f87fb3e9832e22fd1a4f18
    dirty: false
  devices:
  - 'cpu: x86_64'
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

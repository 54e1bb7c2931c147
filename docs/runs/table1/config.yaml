version: 3
command: python -m experiments.sweep experiment=table1 check_code=false out=outputs/table1
directory: .
started: '2027-01-02T06:53:06+00:00'
git:
  commit: 37e9fc72ad89aacbd28cf0668a6436555b6ea916
  dirty: false
blindens_git:
  commit: 37e9fc72ad89aacbd28cf0668a6436555b6ea916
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
- name: table1
  out: outputs/table1
  data:
    name: features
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
  - name: laa
    label: LAA
  - name: momresp
    label: MomResp
    max_iter: 2000
  - name: lfc
    label: LC
    max_iter: 2000
  - name: crowd_layer
    label: DLC
  - name: multi_labeler
    label: ML
    max_iter: 2000
  - name: crowd_deep_ae
    label: CrowdDeepAE
  - name: cla
    label: CLA
  only: []
  axis: null
  values: []
  grid: {}
  runs: 20
  seed: 0
  metric: accuracy
  best: null
  focus: CLA
  record: null
  reports:
  - .tables.comparison
  - .plots.plot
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
  c98ed792e1527849:
    data: reuters
    suite: features
    source: public
    method: majority
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.give_groups: false
  6bf6e04a7b0a2859:
    data: reuters
    suite: features
    source: public
    method: truthfinder
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.initial_trust: 0.9
    method.dampening: 0.3
    method.conflict: 0.5
    method.max_iter: 100
    method.tol: 0.0001
    method.give_groups: false
  8cdcccf3afbd580c:
    data: reuters
    suite: features
    source: public
    method: dawid_skene
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
  610f076ea01b3f4f:
    data: reuters
    suite: features
    source: public
    method: ibcc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.right: 4.0
    method.wrong: 1.0
    method.give_groups: false
  fa44b9c7832b71ea:
    data: reuters
    suite: features
    source: public
    method: dare
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.ability_mean: 0.0
    method.ability_spread: 1.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.difficulty_spread: 1.0
    method.discrimination_shape: 2.0
    method.points: 5
    method.discrimination_points: 2
    method.give_groups: false
  93e55199f0d9cc59:
    data: reuters
    suite: features
    source: public
    method: laa
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.epochs: 200
    method.learning_rate: 0.01
    method.variance: 4.0
    method.annotator_model: confusion
    method.give_groups: false
  b3badce539a82ca6:
    data: reuters
    suite: features
    source: public
    method: momresp
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.feature_weight: null
    method.word_smoothing: 0.1
    method.smoothing: 2.0
    method.max_iter: 2000
    method.tol: 0.0001
    method.annotator_model: confusion
    method.text: counts
    method.give_groups: false
  ac3600c7196f9963:
    data: reuters
    suite: features
    source: public
    method: lfc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5.0
    method.smoothing: 2.0
    method.annotator_model: confusion
    method.text: svd
    method.give_groups: false
  3357450de298ff4d:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.3
    method.annotator_model: confusion
    method.text: svd
    method.form: default
    method.smoothing: 2.0
    method.give_groups: false
  6707b7b91ad96896:
    data: reuters
    suite: features
    source: public
    method: multi_labeler
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 10.0
    method.slope_variance: 1.0
    method.offset_variance: 1.0
    method.annotator_model: one_coin
    method.text: svd
    method.give_groups: false
  dbab4ff5bb3257d1:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.15
    method.annotator_model: confusion
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: null
    method.give_groups: false
  ea3c6b3cf8cb3b2c:
    data: reuters
    suite: features
    source: public
    method: cla
    record: null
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
  f3db08c86b1e97b9:
    data: music
    suite: features
    source: public
    method: majority
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.give_groups: false
  48b1b8503355cf3c:
    data: music
    suite: features
    source: public
    method: truthfinder
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.initial_trust: 0.9
    method.dampening: 0.3
    method.conflict: 0.5
    method.max_iter: 100
    method.tol: 0.0001
    method.give_groups: false
  0505642f7c3ff6fc:
    data: music
    suite: features
    source: public
    method: dawid_skene
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
  91d813f85a69d3d6:
    data: music
    suite: features
    source: public
    method: ibcc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.right: 4.0
    method.wrong: 1.0
    method.give_groups: false
  5cc1a6def0145549:
    data: music
    suite: features
    source: public
    method: dare
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.ability_mean: 0.0
    method.ability_spread: 1.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.difficulty_spread: 1.0
    method.discrimination_shape: 2.0
    method.points: 5
    method.discrimination_points: 2
    method.give_groups: false
  2ff09a7979a0e21b:
    data: music
    suite: features
    source: public
    method: laa
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.epochs: 200
    method.learning_rate: 0.01
    method.variance: 4.0
    method.annotator_model: confusion
    method.give_groups: false
  4128cbcd4e4c7fc7:
    data: music
    suite: features
    source: public
    method: momresp
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.feature_weight: null
    method.word_smoothing: 0.1
    method.smoothing: 2.0
    method.max_iter: 2000
    method.tol: 0.0001
    method.annotator_model: confusion
    method.text: counts
    method.give_groups: false
  fa3e94705f68883e:
    data: music
    suite: features
    source: public
    method: lfc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5.0
    method.smoothing: 2.0
    method.annotator_model: confusion
    method.text: svd
    method.give_groups: false
  b92047bf443e41ed:
    data: music
    suite: features
    source: public
    method: crowd_layer
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.3
    method.annotator_model: confusion
    method.text: svd
    method.form: default
    method.smoothing: 2.0
    method.give_groups: false
  d7277fa7ed279b27:
    data: music
    suite: features
    source: public
    method: multi_labeler
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 10.0
    method.slope_variance: 1.0
    method.offset_variance: 1.0
    method.annotator_model: one_coin
    method.text: svd
    method.give_groups: false
  81c42aca510fc4f3:
    data: music
    suite: features
    source: public
    method: crowd_deep_ae
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.15
    method.annotator_model: confusion
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: null
    method.give_groups: false
  b883ee79e06e0b9e:
    data: music
    suite: features
    source: public
    method: cla
    record: null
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
  c19b38c570448369:
    data: labelme
    suite: features
    source: public
    method: majority
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.give_groups: false
  e8db04e3a0a13ee1:
    data: labelme
    suite: features
    source: public
    method: truthfinder
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.initial_trust: 0.9
    method.dampening: 0.3
    method.conflict: 0.5
    method.max_iter: 100
    method.tol: 0.0001
    method.give_groups: false
  f0e816c034e84179:
    data: labelme
    suite: features
    source: public
    method: dawid_skene
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
  251085655edb0b52:
    data: labelme
    suite: features
    source: public
    method: ibcc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.right: 4.0
    method.wrong: 1.0
    method.give_groups: false
  5512189b6ab01c72:
    data: labelme
    suite: features
    source: public
    method: dare
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.ability_mean: 0.0
    method.ability_spread: 1.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.difficulty_spread: 1.0
    method.discrimination_shape: 2.0
    method.points: 5
    method.discrimination_points: 2
    method.give_groups: false
  55f3ebe3bc94703c:
    data: labelme
    suite: features
    source: public
    method: laa
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.epochs: 200
    method.learning_rate: 0.01
    method.variance: 4.0
    method.annotator_model: confusion
    method.give_groups: false
  faa8fd69bc7be16a:
    data: labelme
    suite: features
    source: public
    method: momresp
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.feature_weight: null
    method.word_smoothing: 0.1
    method.smoothing: 2.0
    method.max_iter: 2000
    method.tol: 0.0001
    method.annotator_model: confusion
    method.text: counts
    method.give_groups: false
  c7a3c432a2661f0e:
    data: labelme
    suite: features
    source: public
    method: lfc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5.0
    method.smoothing: 2.0
    method.annotator_model: confusion
    method.text: svd
    method.give_groups: false
  ff162ab92c421cc0:
    data: labelme
    suite: features
    source: public
    method: crowd_layer
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.3
    method.annotator_model: confusion
    method.text: svd
    method.form: default
    method.smoothing: 2.0
    method.give_groups: false
  0f15947c5b83b8ac:
    data: labelme
    suite: features
    source: public
    method: multi_labeler
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 10.0
    method.slope_variance: 1.0
    method.offset_variance: 1.0
    method.annotator_model: one_coin
    method.text: svd
    method.give_groups: false
  29c72030138c553e:
    data: labelme
    suite: features
    source: public
    method: crowd_deep_ae
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.15
    method.annotator_model: confusion
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: null
    method.give_groups: false
  010826b108c98096:
    data: labelme
    suite: features
    source: public
    method: cla
    record: null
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
  baeb7bec1683b3ba:
    data: polarity
    suite: features
    source: public
    method: majority
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.give_groups: false
  99af5e23499839a4:
    data: polarity
    suite: features
    source: public
    method: truthfinder
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.initial_trust: 0.9
    method.dampening: 0.3
    method.conflict: 0.5
    method.max_iter: 100
    method.tol: 0.0001
    method.give_groups: false
  591593161efb6419:
    data: polarity
    suite: features
    source: public
    method: dawid_skene
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
  549a0307895f39aa:
    data: polarity
    suite: features
    source: public
    method: ibcc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.right: 4.0
    method.wrong: 1.0
    method.give_groups: false
  32adf91fc9754d03:
    data: polarity
    suite: features
    source: public
    method: dare
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.ability_mean: 0.0
    method.ability_spread: 1.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.difficulty_spread: 1.0
    method.discrimination_shape: 2.0
    method.points: 5
    method.discrimination_points: 2
    method.give_groups: false
  9df016dc67214c8d:
    data: polarity
    suite: features
    source: public
    method: laa
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.epochs: 200
    method.learning_rate: 0.01
    method.variance: 4.0
    method.annotator_model: confusion
    method.give_groups: false
  ed8c96e7711a09a3:
    data: polarity
    suite: features
    source: public
    method: momresp
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.form: default
    method.feature_weight: null
    method.word_smoothing: 0.1
    method.smoothing: 2.0
    method.max_iter: 2000
    method.tol: 0.0001
    method.annotator_model: confusion
    method.text: counts
    method.give_groups: false
  6334fbd4405da92f:
    data: polarity
    suite: features
    source: public
    method: lfc
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5.0
    method.smoothing: 2.0
    method.annotator_model: confusion
    method.text: svd
    method.give_groups: false
  2efacf6a5c68605e:
    data: polarity
    suite: features
    source: public
    method: crowd_layer
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.3
    method.annotator_model: confusion
    method.text: svd
    method.form: default
    method.smoothing: 2.0
    method.give_groups: false
  1b49bd4b77ecd102:
    data: polarity
    suite: features
    source: public
    method: multi_labeler
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 10.0
    method.slope_variance: 1.0
    method.offset_variance: 1.0
    method.annotator_model: one_coin
    method.text: svd
    method.give_groups: false
  9ca264624a204110:
    data: polarity
    suite: features
    source: public
    method: crowd_deep_ae
    record: null
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: null
    method.epochs: 30
    method.batch_size: 1024
    method.learning_rate: 0.003
    method.weight_decay: 0.1
    method.hidden: 128
    method.dropout: 0.5
    method.vote_weight: 0.15
    method.annotator_model: confusion
    method.text: svd
    method.pretrain_steps: 160
    method.reconstruction: 10.0
    method.smoothing: 2.0
    method.exponent_penalty: null
    method.give_groups: false
  5a402ca0efe19b26:
    data: polarity
    suite: features
    source: public
    method: cla
    record: null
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
- label: MV
  reported: true
  keys: c98ed792e1527849-0 c98ed792e1527849-1 c98ed792e1527849-2 c98ed792e1527849-3 c98ed792e1527849-4 c98ed792e1527849-5 c98ed792e1527849-6 c98ed792e1527849-7 c98ed792e1527849-8 c98ed792e1527849-9 c98ed792e1527849-10 c98ed792e1527849-11 c98ed792e1527849-12 c98ed792e1527849-13 c98ed792e1527849-14 c98ed792e1527849-15 c98ed792e1527849-16 c98ed792e1527849-17 c98ed792e1527849-18 c98ed792e1527849-19
- label: TF
  reported: true
  keys: 6bf6e04a7b0a2859-0 6bf6e04a7b0a2859-1 6bf6e04a7b0a2859-2 6bf6e04a7b0a2859-3 6bf6e04a7b0a2859-4 6bf6e04a7b0a2859-5 6bf6e04a7b0a2859-6 6bf6e04a7b0a2859-7 6bf6e04a7b0a2859-8 6bf6e04a7b0a2859-9 6bf6e04a7b0a2859-10 6bf6e04a7b0a2859-11 6bf6e04a7b0a2859-12 6bf6e04a7b0a2859-13 6bf6e04a7b0a2859-14 6bf6e04a7b0a2859-15 6bf6e04a7b0a2859-16 6bf6e04a7b0a2859-17 6bf6e04a7b0a2859-18 6bf6e04a7b0a2859-19
- label: DS
  reported: true
  keys: 8cdcccf3afbd580c-0 8cdcccf3afbd580c-1 8cdcccf3afbd580c-2 8cdcccf3afbd580c-3 8cdcccf3afbd580c-4 8cdcccf3afbd580c-5 8cdcccf3afbd580c-6 8cdcccf3afbd580c-7 8cdcccf3afbd580c-8 8cdcccf3afbd580c-9 8cdcccf3afbd580c-10 8cdcccf3afbd580c-11 8cdcccf3afbd580c-12 8cdcccf3afbd580c-13 8cdcccf3afbd580c-14 8cdcccf3afbd580c-15 8cdcccf3afbd580c-16 8cdcccf3afbd580c-17 8cdcccf3afbd580c-18 8cdcccf3afbd580c-19
- label: IBCC
  reported: true
  keys: 610f076ea01b3f4f-0 610f076ea01b3f4f-1 610f076ea01b3f4f-2 610f076ea01b3f4f-3 610f076ea01b3f4f-4 610f076ea01b3f4f-5 610f076ea01b3f4f-6 610f076ea01b3f4f-7 610f076ea01b3f4f-8 610f076ea01b3f4f-9 610f076ea01b3f4f-10 610f076ea01b3f4f-11 610f076ea01b3f4f-12 610f076ea01b3f4f-13 610f076ea01b3f4f-14 610f076ea01b3f4f-15 610f076ea01b3f4f-16 610f076ea01b3f4f-17 610f076ea01b3f4f-18 610f076ea01b3f4f-19
- label: DARE
  reported: true
  keys: fa44b9c7832b71ea-0 fa44b9c7832b71ea-1 fa44b9c7832b71ea-2 fa44b9c7832b71ea-3 fa44b9c7832b71ea-4 fa44b9c7832b71ea-5 fa44b9c7832b71ea-6 fa44b9c7832b71ea-7 fa44b9c7832b71ea-8 fa44b9c7832b71ea-9 fa44b9c7832b71ea-10 fa44b9c7832b71ea-11 fa44b9c7832b71ea-12 fa44b9c7832b71ea-13 fa44b9c7832b71ea-14 fa44b9c7832b71ea-15 fa44b9c7832b71ea-16 fa44b9c7832b71ea-17 fa44b9c7832b71ea-18 fa44b9c7832b71ea-19
- label: LAA
  reported: true
  keys: 93e55199f0d9cc59-0 93e55199f0d9cc59-1 93e55199f0d9cc59-2 93e55199f0d9cc59-3 93e55199f0d9cc59-4 93e55199f0d9cc59-5 93e55199f0d9cc59-6 93e55199f0d9cc59-7 93e55199f0d9cc59-8 93e55199f0d9cc59-9 93e55199f0d9cc59-10 93e55199f0d9cc59-11 93e55199f0d9cc59-12 93e55199f0d9cc59-13 93e55199f0d9cc59-14 93e55199f0d9cc59-15 93e55199f0d9cc59-16 93e55199f0d9cc59-17 93e55199f0d9cc59-18 93e55199f0d9cc59-19
- label: MomResp
  reported: true
  keys: b3badce539a82ca6-0 b3badce539a82ca6-1 b3badce539a82ca6-2 b3badce539a82ca6-3 b3badce539a82ca6-4 b3badce539a82ca6-5 b3badce539a82ca6-6 b3badce539a82ca6-7 b3badce539a82ca6-8 b3badce539a82ca6-9 b3badce539a82ca6-10 b3badce539a82ca6-11 b3badce539a82ca6-12 b3badce539a82ca6-13 b3badce539a82ca6-14 b3badce539a82ca6-15 b3badce539a82ca6-16 b3badce539a82ca6-17 b3badce539a82ca6-18 b3badce539a82ca6-19
- label: LC
  reported: true
  keys: ac3600c7196f9963-0 ac3600c7196f9963-1 ac3600c7196f9963-2 ac3600c7196f9963-3 ac3600c7196f9963-4 ac3600c7196f9963-5 ac3600c7196f9963-6 ac3600c7196f9963-7 ac3600c7196f9963-8 ac3600c7196f9963-9 ac3600c7196f9963-10 ac3600c7196f9963-11 ac3600c7196f9963-12 ac3600c7196f9963-13 ac3600c7196f9963-14 ac3600c7196f9963-15 ac3600c7196f9963-16 ac3600c7196f9963-17 ac3600c7196f9963-18 ac3600c7196f9963-19
- label: DLC
  reported: true
  keys: 3357450de298ff4d-0 3357450de298ff4d-1 3357450de298ff4d-2 3357450de298ff4d-3 3357450de298ff4d-4 3357450de298ff4d-5 3357450de298ff4d-6 3357450de298ff4d-7 3357450de298ff4d-8 3357450de298ff4d-9 3357450de298ff4d-10 3357450de298ff4d-11 3357450de298ff4d-12 3357450de298ff4d-13 3357450de298ff4d-14 3357450de298ff4d-15 3357450de298ff4d-16 3357450de298ff4d-17 3357450de298ff4d-18 3357450de298ff4d-19
- label: ML
  reported: true
  keys: 6707b7b91ad96896-0 6707b7b91ad96896-1 6707b7b91ad96896-2 6707b7b91ad96896-3 6707b7b91ad96896-4 6707b7b91ad96896-5 6707b7b91ad96896-6 6707b7b91ad96896-7 6707b7b91ad96896-8 6707b7b91ad96896-9 6707b7b91ad96896-10 6707b7b91ad96896-11 6707b7b91ad96896-12 6707b7b91ad96896-13 6707b7b91ad96896-14 6707b7b91ad96896-15 6707b7b91ad96896-16 6707b7b91ad96896-17 6707b7b91ad96896-18 6707b7b91ad96896-19
- label: CrowdDeepAE
  reported: true
  keys: dbab4ff5bb3257d1-0 dbab4ff5bb3257d1-1 dbab4ff5bb3257d1-2 dbab4ff5bb3257d1-3 dbab4ff5bb3257d1-4 dbab4ff5bb3257d1-5 dbab4ff5bb3257d1-6 dbab4ff5bb3257d1-7 dbab4ff5bb3257d1-8 dbab4ff5bb3257d1-9 dbab4ff5bb3257d1-10 dbab4ff5bb3257d1-11 dbab4ff5bb3257d1-12 dbab4ff5bb3257d1-13 dbab4ff5bb3257d1-14 dbab4ff5bb3257d1-15 dbab4ff5bb3257d1-16 dbab4ff5bb3257d1-17 dbab4ff5bb3257d1-18 dbab4ff5bb3257d1-19
- label: CLA
  reported: true
  keys: ea3c6b3cf8cb3b2c-0 ea3c6b3cf8cb3b2c-1 ea3c6b3cf8cb3b2c-2 ea3c6b3cf8cb3b2c-3 ea3c6b3cf8cb3b2c-4 ea3c6b3cf8cb3b2c-5 ea3c6b3cf8cb3b2c-6 ea3c6b3cf8cb3b2c-7 ea3c6b3cf8cb3b2c-8 ea3c6b3cf8cb3b2c-9 ea3c6b3cf8cb3b2c-10 ea3c6b3cf8cb3b2c-11 ea3c6b3cf8cb3b2c-12 ea3c6b3cf8cb3b2c-13 ea3c6b3cf8cb3b2c-14 ea3c6b3cf8cb3b2c-15 ea3c6b3cf8cb3b2c-16 ea3c6b3cf8cb3b2c-17 ea3c6b3cf8cb3b2c-18 ea3c6b3cf8cb3b2c-19
- label: MV
  reported: true
  keys: f3db08c86b1e97b9-0 f3db08c86b1e97b9-1 f3db08c86b1e97b9-2 f3db08c86b1e97b9-3 f3db08c86b1e97b9-4 f3db08c86b1e97b9-5 f3db08c86b1e97b9-6 f3db08c86b1e97b9-7 f3db08c86b1e97b9-8 f3db08c86b1e97b9-9 f3db08c86b1e97b9-10 f3db08c86b1e97b9-11 f3db08c86b1e97b9-12 f3db08c86b1e97b9-13 f3db08c86b1e97b9-14 f3db08c86b1e97b9-15 f3db08c86b1e97b9-16 f3db08c86b1e97b9-17 f3db08c86b1e97b9-18 f3db08c86b1e97b9-19
- label: TF
  reported: true
  keys: 48b1b8503355cf3c-0 48b1b8503355cf3c-1 48b1b8503355cf3c-2 48b1b8503355cf3c-3 48b1b8503355cf3c-4 48b1b8503355cf3c-5 48b1b8503355cf3c-6 48b1b8503355cf3c-7 48b1b8503355cf3c-8 48b1b8503355cf3c-9 48b1b8503355cf3c-10 48b1b8503355cf3c-11 48b1b8503355cf3c-12 48b1b8503355cf3c-13 48b1b8503355cf3c-14 48b1b8503355cf3c-15 48b1b8503355cf3c-16 48b1b8503355cf3c-17 48b1b8503355cf3c-18 48b1b8503355cf3c-19
- label: DS
  reported: true
  keys: 0505642f7c3ff6fc-0 0505642f7c3ff6fc-1 0505642f7c3ff6fc-2 0505642f7c3ff6fc-3 0505642f7c3ff6fc-4 0505642f7c3ff6fc-5 0505642f7c3ff6fc-6 0505642f7c3ff6fc-7 0505642f7c3ff6fc-8 0505642f7c3ff6fc-9 0505642f7c3ff6fc-10 0505642f7c3ff6fc-11 0505642f7c3ff6fc-12 0505642f7c3ff6fc-13 0505642f7c3ff6fc-14 0505642f7c3ff6fc-15 0505642f7c3ff6fc-16 0505642f7c3ff6fc-17 0505642f7c3ff6fc-18 0505642f7c3ff6fc-19
- label: IBCC
  reported: true
  keys: 91d813f85a69d3d6-0 91d813f85a69d3d6-1 91d813f85a69d3d6-2 91d813f85a69d3d6-3 91d813f85a69d3d6-4 91d813f85a69d3d6-5 91d813f85a69d3d6-6 91d813f85a69d3d6-7 91d813f85a69d3d6-8 91d813f85a69d3d6-9 91d813f85a69d3d6-10 91d813f85a69d3d6-11 91d813f85a69d3d6-12 91d813f85a69d3d6-13 91d813f85a69d3d6-14 91d813f85a69d3d6-15 91d813f85a69d3d6-16 91d813f85a69d3d6-17 91d813f85a69d3d6-18 91d813f85a69d3d6-19
- label: DARE
  reported: true
  keys: 5cc1a6def0145549-0 5cc1a6def0145549-1 5cc1a6def0145549-2 5cc1a6def0145549-3 5cc1a6def0145549-4 5cc1a6def0145549-5 5cc1a6def0145549-6 5cc1a6def0145549-7 5cc1a6def0145549-8 5cc1a6def0145549-9 5cc1a6def0145549-10 5cc1a6def0145549-11 5cc1a6def0145549-12 5cc1a6def0145549-13 5cc1a6def0145549-14 5cc1a6def0145549-15 5cc1a6def0145549-16 5cc1a6def0145549-17 5cc1a6def0145549-18 5cc1a6def0145549-19
- label: LAA
  reported: true
  keys: 2ff09a7979a0e21b-0 2ff09a7979a0e21b-1 2ff09a7979a0e21b-2 2ff09a7979a0e21b-3 2ff09a7979a0e21b-4 2ff09a7979a0e21b-5 2ff09a7979a0e21b-6 2ff09a7979a0e21b-7 2ff09a7979a0e21b-8 2ff09a7979a0e21b-9 2ff09a7979a0e21b-10 2ff09a7979a0e21b-11 2ff09a7979a0e21b-12 2ff09a7979a0e21b-13 2ff09a7979a0e21b-14 2ff09a7979a0e21b-15 2ff09a7979a0e21b-16 2ff09a7979a0e21b-17 2ff09a7979a0e21b-18 2ff09a7979a0e21b-19
- label: MomResp
  reported: true
  keys: 4128cbcd4e4c7fc7-0 4128cbcd4e4c7fc7-1 4128cbcd4e4c7fc7-2 4128cbcd4e4c7fc7-3 4128cbcd4e4c7fc7-4 4128cbcd4e4c7fc7-5 4128cbcd4e4c7fc7-6 4128cbcd4e4c7fc7-7 4128cbcd4e4c7fc7-8 4128cbcd4e4c7fc7-9 4128cbcd4e4c7fc7-10 4128cbcd4e4c7fc7-11 4128cbcd4e4c7fc7-12 4128cbcd4e4c7fc7-13 4128cbcd4e4c7fc7-14 4128cbcd4e4c7fc7-15 4128cbcd4e4c7fc7-16 4128cbcd4e4c7fc7-17 4128cbcd4e4c7fc7-18 4128cbcd4e4c7fc7-19
- label: LC
  reported: true
  keys: fa3e94705f68883e-0 fa3e94705f68883e-1 fa3e94705f68883e-2 fa3e94705f68883e-3 fa3e94705f68883e-4 fa3e94705f68883e-5 fa3e94705f68883e-6 fa3e94705f68883e-7 fa3e94705f68883e-8 fa3e94705f68883e-9 fa3e94705f68883e-10 fa3e94705f68883e-11 fa3e94705f68883e-12 fa3e94705f68883e-13 fa3e94705f68883e-14 fa3e94705f68883e-15 fa3e94705f68883e-16 fa3e94705f68883e-17 fa3e94705f68883e-18 fa3e94705f68883e-19
- label: DLC
  reported: true
  keys: b92047bf443e41ed-0 b92047bf443e41ed-1 b92047bf443e41ed-2 b92047bf443e41ed-3 b92047bf443e41ed-4 b92047bf443e41ed-5 b92047bf443e41ed-6 b92047bf443e41ed-7 b92047bf443e41ed-8 b92047bf443e41ed-9 b92047bf443e41ed-10 b92047bf443e41ed-11 b92047bf443e41ed-12 b92047bf443e41ed-13 b92047bf443e41ed-14 b92047bf443e41ed-15 b92047bf443e41ed-16 b92047bf443e41ed-17 b92047bf443e41ed-18 b92047bf443e41ed-19
- label: ML
  reported: true
  keys: d7277fa7ed279b27-0 d7277fa7ed279b27-1 d7277fa7ed279b27-2 d7277fa7ed279b27-3 d7277fa7ed279b27-4 d7277fa7ed279b27-5 d7277fa7ed279b27-6 d7277fa7ed279b27-7 d7277fa7ed279b27-8 d7277fa7ed279b27-9 d7277fa7ed279b27-10 d7277fa7ed279b27-11 d7277fa7ed279b27-12 d7277fa7ed279b27-13 d7277fa7ed279b27-14 d7277fa7ed279b27-15 d7277fa7ed279b27-16 d7277fa7ed279b27-17 d7277fa7ed279b27-18 d7277fa7ed279b27-19
- label: CrowdDeepAE
  reported: true
  keys: 81c42aca510fc4f3-0 81c42aca510fc4f3-1 81c42aca510fc4f3-2 81c42aca510fc4f3-3 81c42aca510fc4f3-4 81c42aca510fc4f3-5 81c42aca510fc4f3-6 81c42aca510fc4f3-7 81c42aca510fc4f3-8 81c42aca510fc4f3-9 81c42aca510fc4f3-10 81c42aca510fc4f3-11 81c42aca510fc4f3-12 81c42aca510fc4f3-13 81c42aca510fc4f3-14 81c42aca510fc4f3-15 81c42aca510fc4f3-16 81c42aca510fc4f3-17 81c42aca510fc4f3-18 81c42aca510fc4f3-19
- label: CLA
  reported: true
  keys: b883ee79e06e0b9e-0 b883ee79e06e0b9e-1 b883ee79e06e0b9e-2 b883ee79e06e0b9e-3 b883ee79e06e0b9e-4 b883ee79e06e0b9e-5 b883ee79e06e0b9e-6 b883ee79e06e0b9e-7 b883ee79e06e0b9e-8 b883ee79e06e0b9e-9 b883ee79e06e0b9e-10 b883ee79e06e0b9e-11 b883ee79e06e0b9e-12 b883ee79e06e0b9e-13 b883ee79e06e0b9e-14 b883ee79e06e0b9e-15 b883ee79e06e0b9e-16 b883ee79e06e0b9e-17 b883ee79e06e0b9e-18 b883ee79e06e0b9e-19
- label: MV
  reported: true
  keys: c19b38c570448369-0 c19b38c570448369-1 c19b38c570448369-2 c19b38c570448369-3 c19b38c570448369-4 c19b38c570448369-5 c19b38c570448369-6 c19b38c570448369-7 c19b38c570448369-8 c19b38c570448369-9 c19b38c570448369-10 c19b38c570448369-11 c19b38c570448369-12 c19b38c570448369-13 c19b38c570448369-14 c19b38c570448369-15 c19b38c570448369-16 c19b38c570448369-17 c19b38c570448369-18 c19b38c570448369-19
- label: TF
  reported: true
  keys: e8db04e3a0a13ee1-0 e8db04e3a0a13ee1-1 e8db04e3a0a13ee1-2 e8db04e3a0a13ee1-3 e8db04e3a0a13ee1-4 e8db04e3a0a13ee1-5 e8db04e3a0a13ee1-6 e8db04e3a0a13ee1-7 e8db04e3a0a13ee1-8 e8db04e3a0a13ee1-9 e8db04e3a0a13ee1-10 e8db04e3a0a13ee1-11 e8db04e3a0a13ee1-12 e8db04e3a0a13ee1-13 e8db04e3a0a13ee1-14 e8db04e3a0a13ee1-15 e8db04e3a0a13ee1-16 e8db04e3a0a13ee1-17 e8db04e3a0a13ee1-18 e8db04e3a0a13ee1-19
- label: DS
  reported: true
  keys: f0e816c034e84179-0 f0e816c034e84179-1 f0e816c034e84179-2 f0e816c034e84179-3 f0e816c034e84179-4 f0e816c034e84179-5 f0e816c034e84179-6 f0e816c034e84179-7 f0e816c034e84179-8 f0e816c034e84179-9 f0e816c034e84179-10 f0e816c034e84179-11 f0e816c034e84179-12 f0e816c034e84179-13 f0e816c034e84179-14 f0e816c034e84179-15 f0e816c034e84179-16 f0e816c034e84179-17 f0e816c034e84179-18 f0e816c034e84179-19
- label: IBCC
  reported: true
  keys: 251085655edb0b52-0 251085655edb0b52-1 251085655edb0b52-2 251085655edb0b52-3 251085655edb0b52-4 251085655edb0b52-5 251085655edb0b52-6 251085655edb0b52-7 251085655edb0b52-8 251085655edb0b52-9 251085655edb0b52-10 251085655edb0b52-11 251085655edb0b52-12 251085655edb0b52-13 251085655edb0b52-14 251085655edb0b52-15 251085655edb0b52-16 251085655edb0b52-17 251085655edb0b52-18 251085655edb0b52-19
- label: DARE
  reported: true
  keys: 5512189b6ab01c72-0 5512189b6ab01c72-1 5512189b6ab01c72-2 5512189b6ab01c72-3 5512189b6ab01c72-4 5512189b6ab01c72-5 5512189b6ab01c72-6 5512189b6ab01c72-7 5512189b6ab01c72-8 5512189b6ab01c72-9 5512189b6ab01c72-10 5512189b6ab01c72-11 5512189b6ab01c72-12 5512189b6ab01c72-13 5512189b6ab01c72-14 5512189b6ab01c72-15 5512189b6ab01c72-16 5512189b6ab01c72-17 5512189b6ab01c72-18 5512189b6ab01c72-19
- label: LAA
  reported: true
  keys: 55f3ebe3bc94703c-0 55f3ebe3bc94703c-1 55f3ebe3bc94703c-2 55f3ebe3bc94703c-3 55f3ebe3bc94703c-4 55f3ebe3bc94703c-5 55f3ebe3bc94703c-6 55f3ebe3bc94703c-7 55f3ebe3bc94703c-8 55f3ebe3bc94703c-9 55f3ebe3bc94703c-10 55f3ebe3bc94703c-11 55f3ebe3bc94703c-12 55f3ebe3bc94703c-13 55f3ebe3bc94703c-14 55f3ebe3bc94703c-15 55f3ebe3bc94703c-16 55f3ebe3bc94703c-17 55f3ebe3bc94703c-18 55f3ebe3bc94703c-19
- label: MomResp
  reported: true
  keys: faa8fd69bc7be16a-0 faa8fd69bc7be16a-1 faa8fd69bc7be16a-2 faa8fd69bc7be16a-3 faa8fd69bc7be16a-4 faa8fd69bc7be16a-5 faa8fd69bc7be16a-6 faa8fd69bc7be16a-7 faa8fd69bc7be16a-8 faa8fd69bc7be16a-9 faa8fd69bc7be16a-10 faa8fd69bc7be16a-11 faa8fd69bc7be16a-12 faa8fd69bc7be16a-13 faa8fd69bc7be16a-14 faa8fd69bc7be16a-15 faa8fd69bc7be16a-16 faa8fd69bc7be16a-17 faa8fd69bc7be16a-18 faa8fd69bc7be16a-19
- label: LC
  reported: true
  keys: c7a3c432a2661f0e-0 c7a3c432a2661f0e-1 c7a3c432a2661f0e-2 c7a3c432a2661f0e-3 c7a3c432a2661f0e-4 c7a3c432a2661f0e-5 c7a3c432a2661f0e-6 c7a3c432a2661f0e-7 c7a3c432a2661f0e-8 c7a3c432a2661f0e-9 c7a3c432a2661f0e-10 c7a3c432a2661f0e-11 c7a3c432a2661f0e-12 c7a3c432a2661f0e-13 c7a3c432a2661f0e-14 c7a3c432a2661f0e-15 c7a3c432a2661f0e-16 c7a3c432a2661f0e-17 c7a3c432a2661f0e-18 c7a3c432a2661f0e-19
- label: DLC
  reported: true
  keys: ff162ab92c421cc0-0 ff162ab92c421cc0-1 ff162ab92c421cc0-2 ff162ab92c421cc0-3 ff162ab92c421cc0-4 ff162ab92c421cc0-5 ff162ab92c421cc0-6 ff162ab92c421cc0-7 ff162ab92c421cc0-8 ff162ab92c421cc0-9 ff162ab92c421cc0-10 ff162ab92c421cc0-11 ff162ab92c421cc0-12 ff162ab92c421cc0-13 ff162ab92c421cc0-14 ff162ab92c421cc0-15 ff162ab92c421cc0-16 ff162ab92c421cc0-17 ff162ab92c421cc0-18 ff162ab92c421cc0-19
- label: ML
  reported: true
  keys: 0f15947c5b83b8ac-0 0f15947c5b83b8ac-1 0f15947c5b83b8ac-2 0f15947c5b83b8ac-3 0f15947c5b83b8ac-4 0f15947c5b83b8ac-5 0f15947c5b83b8ac-6 0f15947c5b83b8ac-7 0f15947c5b83b8ac-8 0f15947c5b83b8ac-9 0f15947c5b83b8ac-10 0f15947c5b83b8ac-11 0f15947c5b83b8ac-12 0f15947c5b83b8ac-13 0f15947c5b83b8ac-14 0f15947c5b83b8ac-15 0f15947c5b83b8ac-16 0f15947c5b83b8ac-17 0f15947c5b83b8ac-18 0f15947c5b83b8ac-19
- label: CrowdDeepAE
  reported: true
  keys: 29c72030138c553e-0 29c72030138c553e-1 29c72030138c553e-2 29c72030138c553e-3 29c72030138c553e-4 29c72030138c553e-5 29c72030138c553e-6 29c72030138c553e-7 29c72030138c553e-8 29c72030138c553e-9 29c72030138c553e-10 29c72030138c553e-11 29c72030138c553e-12 29c72030138c553e-13 29c72030138c553e-14 29c72030138c553e-15 29c72030138c553e-16 29c72030138c553e-17 29c72030138c553e-18 29c72030138c553e-19
- label: CLA
  reported: true
  keys: 010826b108c98096-0 010826b108c98096-1 010826b108c98096-2 010826b108c98096-3 010826b108c98096-4 010826b108c98096-5 010826b108c98096-6 010826b108c98096-7 010826b108c98096-8 010826b108c98096-9 010826b108c98096-10 010826b108c98096-11 010826b108c98096-12 010826b108c98096-13 010826b108c98096-14 010826b108c98096-15 010826b108c98096-16 010826b108c98096-17 010826b108c98096-18 010826b108c98096-19
- label: MV
  reported: true
  keys: baeb7bec1683b3ba-0 baeb7bec1683b3ba-1 baeb7bec1683b3ba-2 baeb7bec1683b3ba-3 baeb7bec1683b3ba-4 baeb7bec1683b3ba-5 baeb7bec1683b3ba-6 baeb7bec1683b3ba-7 baeb7bec1683b3ba-8 baeb7bec1683b3ba-9 baeb7bec1683b3ba-10 baeb7bec1683b3ba-11 baeb7bec1683b3ba-12 baeb7bec1683b3ba-13 baeb7bec1683b3ba-14 baeb7bec1683b3ba-15 baeb7bec1683b3ba-16 baeb7bec1683b3ba-17 baeb7bec1683b3ba-18 baeb7bec1683b3ba-19
- label: TF
  reported: true
  keys: 99af5e23499839a4-0 99af5e23499839a4-1 99af5e23499839a4-2 99af5e23499839a4-3 99af5e23499839a4-4 99af5e23499839a4-5 99af5e23499839a4-6 99af5e23499839a4-7 99af5e23499839a4-8 99af5e23499839a4-9 99af5e23499839a4-10 99af5e23499839a4-11 99af5e23499839a4-12 99af5e23499839a4-13 99af5e23499839a4-14 99af5e23499839a4-15 99af5e23499839a4-16 99af5e23499839a4-17 99af5e23499839a4-18 99af5e23499839a4-19
- label: DS
  reported: true
  keys: 591593161efb6419-0 591593161efb6419-1 591593161efb6419-2 591593161efb6419-3 591593161efb6419-4 591593161efb6419-5 591593161efb6419-6 591593161efb6419-7 591593161efb6419-8 591593161efb6419-9 591593161efb6419-10 591593161efb6419-11 591593161efb6419-12 591593161efb6419-13 591593161efb6419-14 591593161efb6419-15 591593161efb6419-16 591593161efb6419-17 591593161efb6419-18 591593161efb6419-19
- label: IBCC
  reported: true
  keys: 549a0307895f39aa-0 549a0307895f39aa-1 549a0307895f39aa-2 549a0307895f39aa-3 549a0307895f39aa-4 549a0307895f39aa-5 549a0307895f39aa-6 549a0307895f39aa-7 549a0307895f39aa-8 549a0307895f39aa-9 549a0307895f39aa-10 549a0307895f39aa-11 549a0307895f39aa-12 549a0307895f39aa-13 549a0307895f39aa-14 549a0307895f39aa-15 549a0307895f39aa-16 549a0307895f39aa-17 549a0307895f39aa-18 549a0307895f39aa-19
- label: DARE
  reported: true
  keys: 32adf91fc9754d03-0 32adf91fc9754d03-1 32adf91fc9754d03-2 32adf91fc9754d03-3 32adf91fc9754d03-4 32adf91fc9754d03-5 32adf91fc9754d03-6 32adf91fc9754d03-7 32adf91fc9754d03-8 32adf91fc9754d03-9 32adf91fc9754d03-10 32adf91fc9754d03-11 32adf91fc9754d03-12 32adf91fc9754d03-13 32adf91fc9754d03-14 32adf91fc9754d03-15 32adf91fc9754d03-16 32adf91fc9754d03-17 32adf91fc9754d03-18 32adf91fc9754d03-19
- label: LAA
  reported: true
  keys: 9df016dc67214c8d-0 9df016dc67214c8d-1 9df016dc67214c8d-2 9df016dc67214c8d-3 9df016dc67214c8d-4 9df016dc67214c8d-5 9df016dc67214c8d-6 9df016dc67214c8d-7 9df016dc67214c8d-8 9df016dc67214c8d-9 9df016dc67214c8d-10 9df016dc67214c8d-11 9df016dc67214c8d-12 9df016dc67214c8d-13 9df016dc67214c8d-14 9df016dc67214c8d-15 9df016dc67214c8d-16 9df016dc67214c8d-17 9df016dc67214c8d-18 9df016dc67214c8d-19
- label: MomResp
  reported: true
  keys: ed8c96e7711a09a3-0 ed8c96e7711a09a3-1 ed8c96e7711a09a3-2 ed8c96e7711a09a3-3 ed8c96e7711a09a3-4 ed8c96e7711a09a3-5 ed8c96e7711a09a3-6 ed8c96e7711a09a3-7 ed8c96e7711a09a3-8 ed8c96e7711a09a3-9 ed8c96e7711a09a3-10 ed8c96e7711a09a3-11 ed8c96e7711a09a3-12 ed8c96e7711a09a3-13 ed8c96e7711a09a3-14 ed8c96e7711a09a3-15 ed8c96e7711a09a3-16 ed8c96e7711a09a3-17 ed8c96e7711a09a3-18 ed8c96e7711a09a3-19
- label: LC
  reported: true
  keys: 6334fbd4405da92f-0 6334fbd4405da92f-1 6334fbd4405da92f-2 6334fbd4405da92f-3 6334fbd4405da92f-4 6334fbd4405da92f-5 6334fbd4405da92f-6 6334fbd4405da92f-7 6334fbd4405da92f-8 6334fbd4405da92f-9 6334fbd4405da92f-10 6334fbd4405da92f-11 6334fbd4405da92f-12 6334fbd4405da92f-13 6334fbd4405da92f-14 6334fbd4405da92f-15 6334fbd4405da92f-16 6334fbd4405da92f-17 6334fbd4405da92f-18 6334fbd4405da92f-19
- label: DLC
  reported: true
  keys: 2efacf6a5c68605e-0 2efacf6a5c68605e-1 2efacf6a5c68605e-2 2efacf6a5c68605e-3 2efacf6a5c68605e-4 2efacf6a5c68605e-5 2efacf6a5c68605e-6 2efacf6a5c68605e-7 2efacf6a5c68605e-8 2efacf6a5c68605e-9 2efacf6a5c68605e-10 2efacf6a5c68605e-11 2efacf6a5c68605e-12 2efacf6a5c68605e-13 2efacf6a5c68605e-14 2efacf6a5c68605e-15 2efacf6a5c68605e-16 2efacf6a5c68605e-17 2efacf6a5c68605e-18 2efacf6a5c68605e-19
- label: ML
  reported: true
  keys: 1b49bd4b77ecd102-0 1b49bd4b77ecd102-1 1b49bd4b77ecd102-2 1b49bd4b77ecd102-3 1b49bd4b77ecd102-4 1b49bd4b77ecd102-5 1b49bd4b77ecd102-6 1b49bd4b77ecd102-7 1b49bd4b77ecd102-8 1b49bd4b77ecd102-9 1b49bd4b77ecd102-10 1b49bd4b77ecd102-11 1b49bd4b77ecd102-12 1b49bd4b77ecd102-13 1b49bd4b77ecd102-14 1b49bd4b77ecd102-15 1b49bd4b77ecd102-16 1b49bd4b77ecd102-17 1b49bd4b77ecd102-18 1b49bd4b77ecd102-19
- label: CrowdDeepAE
  reported: true
  keys: 9ca264624a204110-0 9ca264624a204110-1 9ca264624a204110-2 9ca264624a204110-3 9ca264624a204110-4 9ca264624a204110-5 9ca264624a204110-6 9ca264624a204110-7 9ca264624a204110-8 9ca264624a204110-9 9ca264624a204110-10 9ca264624a204110-11 9ca264624a204110-12 9ca264624a204110-13 9ca264624a204110-14 9ca264624a204110-15 9ca264624a204110-16 9ca264624a204110-17 9ca264624a204110-18 9ca264624a204110-19
- label: CLA
  reported: true
  keys: 5a402ca0efe19b26-0 5a402ca0efe19b26-1 5a402ca0efe19b26-2 5a402ca0efe19b26-3 5a402ca0efe19b26-4 5a402ca0efe19b26-5 5a402ca0efe19b26-6 5a402ca0efe19b26-7 5a402ca0efe19b26-8 5a402ca0efe19b26-9 5a402ca0efe19b26-10 5a402ca0efe19b26-11 5a402ca0efe19b26-12 5a402ca0efe19b26-13 5a402ca0efe19b26-14 5a402ca0efe19b26-15 5a402ca0efe19b26-16 5a402ca0efe19b26-17 5a402ca0efe19b26-18 5a402ca0efe19b26-19
earlier:
- command: python -m experiments.sweep experiment=table1 out=outputs/table1
  directory: .
  started: '2027-01-02T05:35:41+00:00'
  git:
    commit: 409dd4f994a6d25644d64422db6f5458bb61447c
    dirty: false
  blindens_git:
    commit: 409dd4f994a6d25644d64422db6f5458bb61447c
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
- command: python -m experiments.sweep experiment=table1 'only=[CLA]' out=outputs/table1
  directory: .
  started: '2027-01-02T05:17:31+00:00'
  git:
    commit: 409dd4f994a6d25644d64422db6f5458bb61447c
    dirty: false
  blindens_git:
    commit: 409dd4f994a6d25644d64422db6f5458bb61447c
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

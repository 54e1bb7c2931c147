version: 3
command: python -m experiments.sweep experiment=table1_paper 'only=[CLA]' runs=5 out=outputs/table1_paper
directory: .
started: '2027-01-02T06:04:43+00:00'
git:
  commit: f9719cb0cbfc7d8037f02d459b3818c83c2a5a65
  dirty: false
blindens_git:
  commit: f9719cb0cbfc7d8037f02d459b3818c83c2a5a65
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
jobs:
- name: table1_paper
  out: outputs/table1_paper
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
  only: []
  axis: null
  values: []
  grid: {}
  runs: 20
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
  report_only: true
  replay: null
  batch_gb: 0.5
  devices: null
  platform: null
  distributed: false
  cluster: {}
settings:
  ba74769dda74a469:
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
    data.text: lda
    method.give_groups: false
  5f5ed6a82b24f5f8:
    data: reuters
    suite: features
    source: public
    method: truthfinder
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.initial_trust: 0.9
    method.dampening: 0.3
    method.conflict: 0.5
    method.max_iter: 100
    method.tol: 0.0001
    method.give_groups: false
  12506544d0c5aea9:
    data: reuters
    suite: features
    source: public
    method: dawid_skene
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.max_iter: 2000
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
  dd763811651fc352:
    data: reuters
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
  2dc27e292efa41ac:
    data: reuters
    suite: features
    source: public
    method: dare
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.ability_mean: 0.0
    method.ability_spread: 1.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.difficulty_spread: 1.0
    method.discrimination_shape: 100
    method.points: 5
    method.discrimination_points: 2
    method.give_groups: false
  13621502a4e40b74:
    data: reuters
    suite: features
    source: public
    method: laa
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.form: source
    method.epochs: 100
    method.learning_rate: 0.005
    method.variance: 4.0
    method.annotator_model: confusion
    method.give_groups: false
  b3dec0497faeadb8:
    data: reuters
    suite: features
    source: public
    method: momresp
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.form: source
    method.feature_weight: 2
    method.word_smoothing: 0.1
    method.smoothing: 2.0
    method.max_iter: 2000
    method.tol: 0.0001
    method.annotator_model: k_coin
    method.text: counts
    method.give_groups: false
  9d4491e477c9cd5d:
    data: reuters
    suite: features
    source: public
    method: lfc
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5
    method.smoothing: 0
    method.annotator_model: k_coin
    method.text: svd
    method.give_groups: false
  298c718457c97b45:
    data: reuters
    suite: features
    source: public
    method: crowd_layer
    record: .cla.record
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
  e9aeeb8cb27c3bc0:
    data: reuters
    suite: features
    source: public
    method: multi_labeler
    record: .cla.record
    platform: null
    data.use_features: given
    data.kind: null
    data.checks: 0
    data.held_out: 0.0
    data.text: lda
    method.max_iter: 2000
    method.tol: 0.0001
    method.variance: 5
    method.slope_variance: 1000000.0
    method.offset_variance: 1000000.0
    method.annotator_model: k_coin
    method.text: svd
    method.give_groups: false
  829500e0d284f9c1:
    data: reuters
    suite: features
    source: public
    method: crowd_deep_ae
    record: .cla.record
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
  6d6fb6e5831618f0:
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
- label: MV
  reported: true
  keys: ba74769dda74a469-0 ba74769dda74a469-1 ba74769dda74a469-2 ba74769dda74a469-3 ba74769dda74a469-4 ba74769dda74a469-5 ba74769dda74a469-6 ba74769dda74a469-7 ba74769dda74a469-8 ba74769dda74a469-9 ba74769dda74a469-10 ba74769dda74a469-11 ba74769dda74a469-12 ba74769dda74a469-13 ba74769dda74a469-14 ba74769dda74a469-15 ba74769dda74a469-16 ba74769dda74a469-17 ba74769dda74a469-18 ba74769dda74a469-19
- label: TF
  reported: true
  keys: 5f5ed6a82b24f5f8-0 5f5ed6a82b24f5f8-1 5f5ed6a82b24f5f8-2 5f5ed6a82b24f5f8-3 5f5ed6a82b24f5f8-4 5f5ed6a82b24f5f8-5 5f5ed6a82b24f5f8-6 5f5ed6a82b24f5f8-7 5f5ed6a82b24f5f8-8 5f5ed6a82b24f5f8-9 5f5ed6a82b24f5f8-10 5f5ed6a82b24f5f8-11 5f5ed6a82b24f5f8-12 5f5ed6a82b24f5f8-13 5f5ed6a82b24f5f8-14 5f5ed6a82b24f5f8-15 5f5ed6a82b24f5f8-16 5f5ed6a82b24f5f8-17 5f5ed6a82b24f5f8-18 5f5ed6a82b24f5f8-19
- label: DS
  reported: true
  keys: 12506544d0c5aea9-0 12506544d0c5aea9-1 12506544d0c5aea9-2 12506544d0c5aea9-3 12506544d0c5aea9-4 12506544d0c5aea9-5 12506544d0c5aea9-6 12506544d0c5aea9-7 12506544d0c5aea9-8 12506544d0c5aea9-9 12506544d0c5aea9-10 12506544d0c5aea9-11 12506544d0c5aea9-12 12506544d0c5aea9-13 12506544d0c5aea9-14 12506544d0c5aea9-15 12506544d0c5aea9-16 12506544d0c5aea9-17 12506544d0c5aea9-18 12506544d0c5aea9-19
- label: IBCC
  reported: true
  keys: dd763811651fc352-0 dd763811651fc352-1 dd763811651fc352-2 dd763811651fc352-3 dd763811651fc352-4 dd763811651fc352-5 dd763811651fc352-6 dd763811651fc352-7 dd763811651fc352-8 dd763811651fc352-9 dd763811651fc352-10 dd763811651fc352-11 dd763811651fc352-12 dd763811651fc352-13 dd763811651fc352-14 dd763811651fc352-15 dd763811651fc352-16 dd763811651fc352-17 dd763811651fc352-18 dd763811651fc352-19
- label: DARE
  reported: true
  keys: 2dc27e292efa41ac-0 2dc27e292efa41ac-1 2dc27e292efa41ac-2 2dc27e292efa41ac-3 2dc27e292efa41ac-4 2dc27e292efa41ac-5 2dc27e292efa41ac-6 2dc27e292efa41ac-7 2dc27e292efa41ac-8 2dc27e292efa41ac-9 2dc27e292efa41ac-10 2dc27e292efa41ac-11 2dc27e292efa41ac-12 2dc27e292efa41ac-13 2dc27e292efa41ac-14 2dc27e292efa41ac-15 2dc27e292efa41ac-16 2dc27e292efa41ac-17 2dc27e292efa41ac-18 2dc27e292efa41ac-19
- label: LAA
  reported: true
  keys: 13621502a4e40b74-0 13621502a4e40b74-1 13621502a4e40b74-2 13621502a4e40b74-3 13621502a4e40b74-4 13621502a4e40b74-5 13621502a4e40b74-6 13621502a4e40b74-7 13621502a4e40b74-8 13621502a4e40b74-9 13621502a4e40b74-10 13621502a4e40b74-11 13621502a4e40b74-12 13621502a4e40b74-13 13621502a4e40b74-14 13621502a4e40b74-15 13621502a4e40b74-16 13621502a4e40b74-17 13621502a4e40b74-18 13621502a4e40b74-19
- label: MomResp
  reported: true
  keys: b3dec0497faeadb8-0 b3dec0497faeadb8-1 b3dec0497faeadb8-2 b3dec0497faeadb8-3 b3dec0497faeadb8-4 b3dec0497faeadb8-5 b3dec0497faeadb8-6 b3dec0497faeadb8-7 b3dec0497faeadb8-8 b3dec0497faeadb8-9 b3dec0497faeadb8-10 b3dec0497faeadb8-11 b3dec0497faeadb8-12 b3dec0497faeadb8-13 b3dec0497faeadb8-14 b3dec0497faeadb8-15 b3dec0497faeadb8-16 b3dec0497faeadb8-17 b3dec0497faeadb8-18 b3dec0497faeadb8-19
- label: LC
  reported: true
  keys: 9d4491e477c9cd5d-0 9d4491e477c9cd5d-1 9d4491e477c9cd5d-2 9d4491e477c9cd5d-3 9d4491e477c9cd5d-4 9d4491e477c9cd5d-5 9d4491e477c9cd5d-6 9d4491e477c9cd5d-7 9d4491e477c9cd5d-8 9d4491e477c9cd5d-9 9d4491e477c9cd5d-10 9d4491e477c9cd5d-11 9d4491e477c9cd5d-12 9d4491e477c9cd5d-13 9d4491e477c9cd5d-14 9d4491e477c9cd5d-15 9d4491e477c9cd5d-16 9d4491e477c9cd5d-17 9d4491e477c9cd5d-18 9d4491e477c9cd5d-19
- label: DLC
  reported: true
  keys: 298c718457c97b45-0 298c718457c97b45-1 298c718457c97b45-2 298c718457c97b45-3 298c718457c97b45-4 298c718457c97b45-5 298c718457c97b45-6 298c718457c97b45-7 298c718457c97b45-8 298c718457c97b45-9 298c718457c97b45-10 298c718457c97b45-11 298c718457c97b45-12 298c718457c97b45-13 298c718457c97b45-14 298c718457c97b45-15 298c718457c97b45-16 298c718457c97b45-17 298c718457c97b45-18 298c718457c97b45-19
- label: ML
  reported: true
  keys: e9aeeb8cb27c3bc0-0 e9aeeb8cb27c3bc0-1 e9aeeb8cb27c3bc0-2 e9aeeb8cb27c3bc0-3 e9aeeb8cb27c3bc0-4 e9aeeb8cb27c3bc0-5 e9aeeb8cb27c3bc0-6 e9aeeb8cb27c3bc0-7 e9aeeb8cb27c3bc0-8 e9aeeb8cb27c3bc0-9 e9aeeb8cb27c3bc0-10 e9aeeb8cb27c3bc0-11 e9aeeb8cb27c3bc0-12 e9aeeb8cb27c3bc0-13 e9aeeb8cb27c3bc0-14 e9aeeb8cb27c3bc0-15 e9aeeb8cb27c3bc0-16 e9aeeb8cb27c3bc0-17 e9aeeb8cb27c3bc0-18 e9aeeb8cb27c3bc0-19
- label: CrowdDeepAE
  reported: true
  keys: 829500e0d284f9c1-0 829500e0d284f9c1-1 829500e0d284f9c1-2 829500e0d284f9c1-3 829500e0d284f9c1-4 829500e0d284f9c1-5 829500e0d284f9c1-6 829500e0d284f9c1-7 829500e0d284f9c1-8 829500e0d284f9c1-9 829500e0d284f9c1-10 829500e0d284f9c1-11 829500e0d284f9c1-12 829500e0d284f9c1-13 829500e0d284f9c1-14 829500e0d284f9c1-15 829500e0d284f9c1-16 829500e0d284f9c1-17 829500e0d284f9c1-18 829500e0d284f9c1-19
- label: CLA
  reported: true
  keys: 6d6fb6e5831618f0-0 6d6fb6e5831618f0-1 6d6fb6e5831618f0-2 6d6fb6e5831618f0-3 6d6fb6e5831618f0-4
earlier:
- command: python -m experiments.sweep experiment=table1_paper 'only=[CLA]' runs=5 out=outputs/table1_paper
  directory: .
  started: '2027-01-02T05:47:19+00:00'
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
- command: python -m experiments.sweep experiment=table1_paper 'only=[MV,TF,DS,IBCC,DARE,LAA,MomResp,LC,DLC,ML,CrowdDeepAE]' out=outputs/table1_paper
  directory: .
  started: '2027-01-02T05:41:32+00:00'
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

version: 2
command: python -m experiments.sweep data.items=100 data.annotators=6 data.groups=3 'methods=[{name:majority,label:MV},true_model]' runs=2 out=v2 'reports=[]'
directory: .
started: '2027-01-01T06:45:15+00:00'
git:
  commit: null
  dirty: null
blindens_git:
  commit: null
  dirty: null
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
  machine: Linux-x86_64
devices:
- 'cpu: x86_64'
jobs:
- name: sweep
  out: v2
  data:
    name: synthetic
    items: 100
    annotators: 6
    groups: 3
  method: {}
  methods:
  - name: majority
    label: MV
  - true_model
  only: []
  axis: null
  values: []
  runs: 2
  seed: 0
  metric: error_rate
  best: null
  focus: null
  record: null
  reports: []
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
  c80a482296d3f02a:
    data: synthetic
    suite: null
    source: generated
    method: majority
    record: null
    platform: null
    data.items: 100
    data.annotators: 6
    data.classes: 4
    data.groups: 3
    data.random_groups: 0.3
    data.prior: null
    data.missing: 0.0
    data.shuffle: false
    data.independent: false
    data.dependence: 1.0
    data.quality: 0.0
    data.group_quality: 0.0
    data.spammers: 0.0
    data.wrong_groups: 0.0
    method.give_groups: false
  9d8cab483caf3444:
    data: synthetic
    suite: null
    source: generated
    method: true_model
    record: null
    platform: null
    data.items: 100
    data.annotators: 6
    data.classes: 4
    data.groups: 3
    data.random_groups: 0.3
    data.prior: null
    data.missing: 0.0
    data.shuffle: false
    data.independent: false
    data.dependence: 1.0
    data.quality: 0.0
    data.group_quality: 0.0
    data.spammers: 0.0
    data.wrong_groups: 0.0
    method.give_groups: false
  cd5c16ce74f86e5d:
    data: synthetic
    suite: null
    source: generated
    method: dawid_skene
    record: null
    platform: null
    data.items: 100
    data.annotators: 6
    data.classes: 4
    data.groups: 3
    data.random_groups: 0.3
    data.prior: null
    data.missing: 0.0
    data.shuffle: false
    data.independent: false
    data.dependence: 1.0
    data.quality: 0.0
    data.group_quality: 0.0
    data.spammers: 0.0
    data.wrong_groups: 0.0
    method.max_iter: 100
    method.tol: 1.0e-05
    method.smoothing: 0.01
    method.give_groups: false
earlier:
- command: python -m experiments.sweep data.items=100 data.annotators=6 data.groups=3 'methods=[dawid_skene]' runs=1 seed=5 out=v2 'reports=[]'
  directory: .
  started: '2027-01-01T06:45:12+00:00'
  git:
    commit: null
    dirty: null
  blindens_git:
    commit: null
    dirty: null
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
    machine: Linux-x86_64

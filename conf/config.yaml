# The keys, their types and their defaults are those of Config in experiments/config.py.
# experiments/choices.py registers `schema`, `implied`, and a choice for each method and public set.
defaults:
  - schema
  - _self_
  - data: synthetic
  - method: null
  - optimizer: null
  - estimator: null
  - network: null
  - experiment: null
  - implied
  - override hydra/callbacks: merge
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  job:
    name: sweep
    chdir: false
  run:
    dir: ${out}
  sweep:
    dir: ${join_path:${hydra.runtime.cwd},${out},jobs}  # a worker may start elsewhere
  output_subdir: null
  help:
    app_name: The blindens sweep
    header: |
      Run methods on votes with known truth, and write a table, a summary and plots.

        experiment=fig2
        data=rte method=dependent method.order=2 runs=10
        -m data=labelme method=cla optimizer=adam,lion estimator=enumeration,gumbel
        -m data=crowd method=majority,tree hydra/launcher=joblib

# @package _global_
# Algorithm 1 with its own solver, and with tensorly's constrained PARAFAC.
name: ablate_solver
methods:
  - {name: dependent, label: Projected gradient}
  - {name: dependent, label: tensorly, solver: tensorly, max_iter: 100}
axis: data.items
values: [1000, 10000, 100000]

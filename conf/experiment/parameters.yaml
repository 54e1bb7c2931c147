# @package _global_
# The error of Γ, Φ and π against the number of items, which Traganitis and Giannakis do not show.
name: parameters
methods:
  - {name: dependent, label: Algorithm 1}
  - {name: tree, label: Two-level EM, tol: 1.0e-6, max_iter: 1000}
axis: data.items
values: [1000, 3000, 10000, 30000, 100000]
runs: 100
metric: gamma_error
record: .parameters.record
reports: [.parameters.errors_against_items]

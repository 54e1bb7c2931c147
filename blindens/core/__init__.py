"""The first paper as pure functions of arrays: moments, their solver, decisions, EM and errors.

The paper is Traganitis and Giannakis, "Blind Multi-class Ensemble Learning with Dependent
Classifiers", and numbers in brackets are its equations. There are N items, M annotators, K classes
and L groups. An item's class gives each group a hidden label by the matrix Φ, and that label gives
each member's vote by the matrix Γ. π is the balance of the classes, and p that of a group's hidden
label. A confusion matrix is indexed [vote, true class], so its columns sum to 1.

The functions know nothing of ids or files, take random keys as arguments, and work under `jit`,
`vmap` and `grad`. `groups`, `order` and `restarts` fix array shapes, and so does `max_iter` with
`history=True`. All other numbers may be traced.
"""

from blindens._kernels.panel import DensePanel, Panel, SparsePanel
from blindens._kernels.simplex import project_simplex
from blindens._kernels.soft_panel import SoftPanel
from blindens._kernels.split import split
from blindens.core.accumulator import Accumulator
from blindens.core.algorithm1 import (
    Estimate,
    Solution,
    algorithm_1,
    class_posterior,
    estimate_members,
    estimate_top,
    hidden_labels,
)
from blindens.core.dawid_skene import e_step, em_step, m_step
from blindens.core.em import log_joint
from blindens.core.moments import Moments, sample_moments
from blindens.core.objective import Objective
from blindens.core.parafac import Factors, align, solve
from blindens.core.routes import matrix_free_objective, objective_for, stored_objective
from blindens.core.solvers import Solver, SolverInfo, SolverState, from_optax, projected_gradient
from blindens.core.tensorly_solver import tensorly_parafac
from blindens.core.tree import TreeParams, tree_em, tree_em_step, tree_posterior
from blindens.core.uncertainty import standard_errors, unrounded

__all__ = [
    "Accumulator",
    "DensePanel",
    "Estimate",
    "Factors",
    "Moments",
    "Objective",
    "Panel",
    "SoftPanel",
    "Solution",
    "Solver",
    "SolverInfo",
    "SolverState",
    "SparsePanel",
    "TreeParams",
    "algorithm_1",
    "align",
    "class_posterior",
    "e_step",
    "em_step",
    "estimate_members",
    "estimate_top",
    "from_optax",
    "hidden_labels",
    "log_joint",
    "m_step",
    "matrix_free_objective",
    "objective_for",
    "project_simplex",
    "projected_gradient",
    "sample_moments",
    "solve",
    "split",
    "standard_errors",
    "stored_objective",
    "tensorly_parafac",
    "tree_em",
    "tree_em_step",
    "tree_posterior",
    "unrounded",
]

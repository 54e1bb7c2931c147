"""The error of Γ, Φ and π against the number of items, beside their standard errors and EM's."""

import jax
import jax.numpy as jnp
import pandas as pd

from blindens import core
from blindens._kernels.arrays import einsum
from blindens._kernels.simplex import best_permutation
from blindens.core.dawid_skene import Level
from blindens.data.problem import Fit
from blindens.datasets import Draw

from .outcome import Outcome
from .plots import panels
from .store import Row
from .style import styles
from .tabular import Number, Tabular

SYMBOLS = {"gamma": "Γ", "shares": "p", "phi": "Φ", "prior": "π", "rounded_phi": "Φ, as rounded"}
Z = 1.96


def record(fit: Fit, draw: Draw) -> Row:
    """Root mean square errors; and for `dependent`, the standard errors and their coverage.

    The classes are first renamed to match the true ones, so label switching does not count.
    """
    if "members" in fit.params:
        found, errors = _of_algorithm_1(fit, draw)
    else:
        names = {"gamma": "confusion", "phi": "group_confusion", "prior": "prior"}
        found, errors = {name: fit.params[key] for name, key in names.items()}, {}
    phi, row = draw.group_confusion, {}
    true = {"gamma": draw.confusion, "shares": einsum("lhk,k->lh", phi, draw.prior), "phi": phi}
    true |= {"prior": draw.prior, "rounded_phi": phi}
    found, errors = _matched(found, errors, draw)
    for name, estimate in found.items():
        row[f"{name}_error"] = jnp.sqrt(((estimate - true[name]) ** 2).mean())
        if name in errors:
            row[f"{name}_standard_error"] = jnp.sqrt((errors[name] ** 2).mean())
            row[f"{name}_coverage"] = (abs(estimate - true[name]) <= Z * errors[name]).mean()
    return row


record.batchable = True  # type: ignore[attr-defined]


def _of_algorithm_1(fit: Fit, draw: Draw) -> tuple[Row, Row]:
    members, top = (Level(**fit.params[level]) for level in ("members", "groups"))
    hidden = core.hidden_labels(core.split(draw.panel, fit.groups), *members[:2])
    solution = core.Solution(members, hidden, top, fit.probabilities)  # type: ignore[arg-type]
    found, errors = (
        dict(zip(("gamma", "phi", "prior"), params, strict=True))
        for params in core.unrounded(solution, draw.panel, fit.groups)
    )
    found |= {"shares": members.prior, "rounded_phi": top.confusion}
    errors["shares"] = core.standard_errors(solution.members, draw.panel, fit.groups).prior
    errors["rounded_phi"] = core.standard_errors(solution.top, hidden).confusion
    return found, errors


def _matched(found: Row, errors: Row, draw: Draw) -> list[Row]:
    """Order each group's hidden labels, and then the classes, as near the true ones as can be."""
    group = jnp.array(draw.groups)
    overlap = einsum("mvj,mvk->mjk", jnp.sqrt(draw.confusion), jnp.sqrt(found["gamma"]))
    hidden = jax.vmap(best_permutation)(jax.ops.segment_sum(overlap, group, len(found["phi"])))
    phi = jnp.take_along_axis(found["phi"], hidden[..., None], 1)
    classes = best_permutation(einsum("lhj,lhk->jk", jnp.sqrt(draw.group_confusion), jnp.sqrt(phi)))

    def ordered(name: str, x: jax.Array) -> jax.Array:
        if name == "gamma":
            return jnp.take_along_axis(x, hidden[group, None], 2)
        if name == "shares":
            return jnp.take_along_axis(x, hidden, 1)
        return (x if name == "prior" else jnp.take_along_axis(x, hidden[..., None], 1))[
            ..., classes
        ]

    return [{name: ordered(name, x) for name, x in part.items()} for part in (found, errors)]


def errors_against_items(outcome: Outcome) -> None:
    """Draw the median errors along the axis, and tabulate how often the intervals hold."""
    table, axis = outcome.table, outcome.config.axis or "data.items"
    figure, axes = panels(3, width=4.2)
    drawn = styles(dict(zip(table["label"], table["method"], strict=True)))
    for ax, name in zip(axes, ("gamma", "phi", "prior"), strict=True):
        for label, rows in table.groupby("label", sort=False):
            lines = {
                f"{name}_error": (label, {}),
                f"{name}_standard_error": (f"{label}: standard error", {"ls": "--", "marker": ""}),
                f"rounded_{name}_error": (f"{label}: as rounded", {"ls": ":", "mfc": "white"}),
            }
            for column, (text, style) in lines.items():
                if column in rows and rows[column].notna().any():
                    medians = rows.groupby(axis)[column].median()
                    ax.loglog(medians, label=text, **drawn[label])[0].set(**style)
        ax.set(title=SYMBOLS[name], xlabel="Items")
        ax.grid(alpha=0.25)
    axes[0].set_ylabel("Root mean square error, median of runs")
    figure.legend(
        *axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    outcome.save(figure, outcome.config.name)
    columns = {f"{name}_coverage": symbol for name, symbol in SYMBOLS.items()}
    if columns.keys() <= {*table}:
        means = table.groupby(axis)[list(columns)].mean().rename(columns=columns)
        cells: pd.DataFrame = means.map(lambda x: Number(f"{x:.3f}")).rename_axis("Items")
        note = "The share of true entries within 1.96 standard errors, over all entries and runs."
        outcome.tabulate(f"{outcome.config.name}_coverage", Tabular("Coverage", cells, note=note))

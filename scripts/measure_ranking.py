"""Measure leaderboards against a known truth.

python scripts/measure_ranking.py          # simulated panels
python scripts/measure_ranking.py FOLDER   # also real comparisons: a folder per set, which
                                           # holds votes.parquet and truth.parquet (scores)
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet
from scipy.stats import spearmanr

import blindens
from blindens.datasets import Arena

PANELS = {
    "independent judges": Arena(group=0, luck=0),
    "repeated prompts": Arena(group=0),
    "and 4 of 10 judges biased": Arena(),
    "and 6 of 10": Arena(group=6),
    "4 of 10, a vote an item": Arena(prompts=300, pairs=28, missing=0.9),
    "4 of 10, who share only a favourite": Arena(dependence=0),
}
FLATTERY = {"no system flattered": 0.0, "one by 10 points": 0.1, "one by 30 points": 0.3}
APART = 0.02  # a smaller difference of shares has no sign to speak of


def plain_bradley_terry(votes: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """The usual fit and its covariance: independent votes, and a tie as half a win."""
    sides, names = pd.factorize(np.append(votes["left"], votes["right"]), sort=True)
    design = np.subtract(*np.eye(len(names))[sides.reshape(2, -1)])
    won = votes["label"].map({"left": 1, "right": 0, "tie": 0.5}).to_numpy(float)
    score = np.zeros(len(names))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-design @ score))
        covariance = np.linalg.inv(
            design.T * chance * (1 - chance) @ design + np.eye(len(names)) / 4
        )
        score += covariance @ (design.T @ (won - chance) - score / 4)
    return pd.Series(score, names), covariance


def on_arena(arena: Arena, seed: int) -> dict[str, float]:
    """Plain Bradley-Terry's scale differs from the truth's, so it is given the best one."""
    data = arena.draw(seed)
    result, frame = blindens.aggregate(data.votes), data.votes.to_frame()
    truth: Any = data.scores
    plain, covariance = plain_bradley_terry(frame)
    scale, rows = plain @ truth / (truth @ truth), []
    for (i, first), (j, second) in combinations(enumerate(plain.index), 2):
        value, low, high = result.compare(first, second).iloc[0]
        gap, theirs = truth[first] - truth[second], (plain[first] - plain[second]) / scale
        margin = 1.96 * np.sqrt(covariance[[i, j, i], [i, j, j]] @ [1, 1, -2]) / scale
        ours = {"covered": low <= gap <= high, "width": high - low, "error": abs(value - gap)}
        usual = {
            "covered": abs(theirs - gap) <= margin,
            "width": 2 * margin,
            "error": abs(theirs - gap),
        }
        rows.append(ours | {f"plain {name}": figure for name, figure in usual.items()})
    return pd.DataFrame(rows).astype(float).mean().to_dict()


def graded(seed: int, systems: int, flattery: float) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Five judges on 400 prompts, who all overlook a fifth of failures, and more of system 0's."""
    rng, rates = np.random.default_rng(seed), np.linspace(0.45, 0.8, systems)
    ease = rng.standard_normal((400, 1)) + rng.standard_normal((400, systems))
    passes = ease < np.quantile(ease, rates)
    overlooked = 0.2 + flattery / (1 - rates) * (np.arange(systems) == 0)
    seen = (passes | (rng.random(passes.shape) < overlooked)).ravel()
    prompt, system = np.indices(passes.shape).reshape(2, -1)
    by = pd.DataFrame({"item": range(passes.size), "system": system, "prompt": prompt})
    return 1 * (seen[:, None] ^ (rng.random((passes.size, 5)) < 0.1)), 1 * passes, by


def on_checks(seed: int, systems: int, flattery: float) -> dict[str, float]:
    votes, passes, by = graded(seed, systems, flattery)
    result, rates = blindens.aggregate(votes), passes.mean(0)
    taught = result.learn({item: passes.flat[item] for item in result.to_check(100, seed, by=by)})
    rows = []
    for first, second in combinations(range(systems), 2):
        found, gap = taught.compare(first, second, by=by), rates[first] - rates[second]
        _, low, high = found.loc["measured"]
        signs = np.sign(found["difference"]) == np.sign(gap) if abs(gap) > APART else [np.nan] * 2
        held = low <= gap <= high
        figures = held, held if first == 0 else np.nan, high - low, *signs
        rows.append(
            dict(
                zip(
                    ("covered", "with system 0", "width", "sign", "blind sign"),
                    figures,
                    strict=True,
                )
            )
        )
    return pd.DataFrame(rows).astype(float).mean().to_dict()


def real_sets(folder: Path) -> Iterator[dict[str, Any]]:
    """The rank correlation with the truth."""
    for path in sorted(folder.glob("*/votes.parquet")):
        if "left" in pyarrow.parquet.read_schema(path).names:
            truth = pd.read_parquet(path.with_name("truth.parquet")).set_index("item")["label"]
            result = blindens.aggregate(path, kind="comparisons")
            plain = plain_bradley_terry(result.votes.to_frame())[0]
            scores = {"ours": result.ranking()["score"], "plain": plain}
            found = {name: spearmanr(own, truth[own.index])[0] for name, own in scores.items()}
            yield {"set": path.parent.name, **found}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--draws", type=int, default=50)
    options = parser.parse_args()
    seeds = range(options.draws)
    arenas = {name: [on_arena(arena, seed) for seed in seeds] for name, arena in PANELS.items()}
    checks = {
        f"{systems} systems, {name}": [on_checks(seed, systems, flattery) for seed in seeds]
        for systems in (2, 8)
        for name, flattery in FLATTERY.items()
    }
    for draws in arenas, checks:
        table = pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in draws.items()})
        print(table.T.round(3).to_string(), end="\n\n")
    if options.folder is not None:
        table = pd.DataFrame(real_sets(options.folder)).set_index("set")
        print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


if __name__ == "__main__":
    main()

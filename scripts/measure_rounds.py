"""Replay real votes as if `to_vote` had bought them.

    python scripts/measure_rounds.py           # the catalogue's crowds, and its panel of judges
    python scripts/measure_rounds.py FOLDER    # cascades on other judges: a folder per set, which
                                               # holds votes.parquet, truth.parquet and about.json

A crowd's item was seen by few workers, so its next vote is one of theirs at random. A judge has
voted on every item, so the one who is named is asked.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import blindens

CROWDS, ROUNDS, NEAR = ("dog", "face", "rte", "zencrowd"), 6, 0.005
CASCADES = 3  # the most draws, since each takes many fits
PILOT, STEP = 0.05, 0.25  # of the items: those that every judge votes on, and those of a round


def accuracy(result: blindens.Result, truth: pd.Series) -> float:
    return float((result.labels.reindex(truth.index) == truth).mean())


def replay(name: str, seed: int) -> dict[str, float]:
    """From two votes an item to a mean of four, beside a fixed number for every item."""
    data = blindens.datasets.load(name)
    votes = data.votes.to_frame().sample(frac=1, random_state=seed)
    turn, offered = votes.groupby("item").cumcount(), votes.groupby("item").size()
    bought, truth = offered.clip(upper=2), data.truth[data.truth.index.isin(offered.index)]

    def fit(counts: pd.Series) -> blindens.Result:
        return blindens.aggregate(votes[turn < votes["item"].map(counts)])

    result, forecast = fit(bought), 0.0
    first = accuracy(result, truth)
    for left in range(ROUNDS, 0, -1):
        count = (4 * len(offered) - bought.sum()) // left
        spent = offered.index[bought == offered]
        wanted = result.to_vote(int(count + len(spent)))
        wanted = wanted[~wanted["item"].isin(spent)].head(count)
        bought[wanted["item"]] += 1
        result, forecast = fit(bought), forecast + wanted["gain"].sum() / len(offered)
    fixed = {f"{each} each": accuracy(fit(offered.clip(upper=each)), truth) for each in (4, 6, 8)}
    found = accuracy(result, truth)
    return {
        "votes": bought.mean(),
        "rounds": found,
        **fixed,
        "gain": found - first,
        "forecast": forecast,
    }


def cascade(votes: pd.DataFrame, truth: pd.Series, seed: int) -> dict[str, float]:
    """The share of all calls after which the labels first come near the full panel's."""
    full, votes = (
        accuracy(blindens.aggregate(votes), truth),
        votes.sample(frac=1, random_state=seed),
    )
    pilot = votes["item"].drop_duplicates().sample(frac=PILOT, random_state=seed)
    turn, cells = (
        votes.groupby("item").cumcount(),
        pd.MultiIndex.from_frame(votes[["item", "annotator"]]),
    )
    start = ((turn < 2) | votes["item"].isin(pilot)).to_numpy()
    asked, shares = start.copy(), {"full panel": full, "start": start.mean()}
    while accuracy(result := blindens.aggregate(votes[asked]), truth) < full - NEAR:
        wanted = result.to_vote(round(STEP * turn.eq(0).sum()))
        new = cells.isin(pd.MultiIndex.from_frame(wanted[["item", "annotator"]]))
        asked |= new if new.any() else True
    shares["cascade"], each = asked.mean(), 2
    while accuracy(blindens.aggregate(votes[start | (turn < each)]), truth) < full - NEAR:
        each += 1
    return shares | {"at random": np.mean(start | (turn < each))}


def judges(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    if folder is None:
        data = blindens.datasets.load("llmjudge")
        yield data.name, data.votes.to_frame(), data.truth
    for path in sorted(folder.glob("*/about.json")) if folder else ():
        about = json.loads(path.read_text("utf-8"))
        if (about["kind"], about["voters"]) == ("labels", "judges"):
            truth = pd.read_parquet(path.with_name("truth.parquet")).set_index("item")["label"]
            yield path.parent.name, pd.read_parquet(path.with_name("votes.parquet")), truth


def show(draws: dict[str, list[dict[str, float]]]) -> None:
    table = pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in draws.items()}).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string(), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    options = parser.parse_args()
    seeds = range(options.draws)
    if options.folder is None:
        show({name: [replay(name, seed) for seed in seeds] for name in CROWDS})
    panels = judges(options.folder)
    show(
        {
            name: [cascade(votes, truth, seed) for seed in seeds[:CASCADES]]
            for name, votes, truth in panels
        }
    )


if __name__ == "__main__":
    main()

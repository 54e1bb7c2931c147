"""Make the files in examples/. Run it from the repository's root.

The digits files hold the votes of real classifiers. The others are simulated.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from blindens.datasets import Arena

TRAINING_IMAGES = 100  # for each family
PIXELS = 32  # of 64, for each family
SEED = 0


def families() -> dict[str, dict[str, Any]]:
    """Six kinds of classifier, each in a few of the settings that a search would leave behind."""
    return {
        "tree": {
            f"depth{d}": DecisionTreeClassifier(max_depth=d, random_state=SEED)
            for d in (4, 5, 6, 8, 12)
        },
        "knn": {f"k{k}": KNeighborsClassifier(k) for k in (1, 3, 5, 9)},
        "bayes": {
            "gaussian": GaussianNB(),
            "multinomial": MultinomialNB(),
            "bernoulli": BernoulliNB(),
        },
        "forest": {f"n{n}": RandomForestClassifier(n, random_state=SEED) for n in (10, 30, 100)},
        "logistic": {f"c{c}": LogisticRegression(C=c, max_iter=1000) for c in (0.1, 1, 10)},
        "svm": {kernel: SVC(kernel=kernel) for kernel in ("rbf", "poly")},
    }


def digits() -> dict[str, pd.DataFrame]:
    """Each family has its own few images and its own half of the pixels, like a separate team.

    All of them then vote on the images that none has seen.
    """
    images, truth = load_digits(return_X_y=True)
    images, rest = images / 16, np.arange(len(truth))
    rng, fitted = np.random.default_rng(SEED), {}
    for family, members in families().items():
        own, rest = train_test_split(
            rest, train_size=TRAINING_IMAGES, stratify=truth[rest], random_state=SEED
        )
        seen = images[:, np.sort(rng.permutation(images.shape[1])[:PIXELS])]
        for name, classifier in members.items():
            fitted[f"{family}_{name}"] = classifier.fit(seen[own], truth[own]), seen
    rest = np.sort(rest)
    items = pd.Index([f"image{row:04}" for row in rest], name="item")
    votes = {name: model.predict(seen[rest]) for name, (model, seen) in fitted.items()}
    return {
        "digits_votes": pd.DataFrame(votes, items),
        "digits_truth": pd.DataFrame({"label": truth[rest]}, items),
    }


def _blurred(
    rng: np.random.Generator, labels: np.ndarray, accuracy: float, classes: int
) -> np.ndarray:
    """`labels`, each replaced by another class unless it is kept, with probability `accuracy`."""
    other = (labels + rng.integers(1, classes, len(labels))) % classes
    return np.where(rng.random(len(labels)) < accuracy, labels, other)


def crowd() -> dict[str, pd.DataFrame]:
    """A simulated Mechanical Turk batch: 400 reviews, each rated by 5 of 30 workers."""
    rng = np.random.default_rng(SEED)
    classes = np.array(["negative", "neutral", "positive"])
    truth = rng.choice(3, 400, p=[0.35, 0.2, 0.45])
    opinions = np.stack([_blurred(rng, truth, a, 3) for a in rng.uniform(0.55, 0.95, 30)])
    opinions[1] = 2  # always clicks the same button
    opinions[3] = 2 - opinions[3]  # reads the scale backwards
    opinions[6] = rng.integers(3, size=len(truth))  # guesses
    activity = 1 / (3 + np.arange(30))
    item = np.repeat(np.arange(len(truth)), 5)
    worker = np.concatenate([rng.choice(30, 5, False, activity / activity.sum()) for _ in truth])
    rejected = (worker == 6) & (item < 100)
    reviews = pd.Index([f"review{row:03}" for row in range(len(truth))], name="item")
    batch = {
        "HITId": reviews[item],
        "AssignmentId": [f"assignment{row:04}" for row in range(len(item))],
        "WorkerId": [f"worker{row:02}" for row in rng.permutation(30)[worker]],
        "AssignmentStatus": np.where(rejected, "Rejected", "Approved"),
        "Answer.sentiment.label": classes[opinions[worker, item]],
    }
    return {
        "crowd_batch": pd.DataFrame(batch).set_index("HITId"),
        "crowd_truth": pd.DataFrame({"label": classes[truth]}, reviews),
    }


def judges() -> dict[str, pd.DataFrame]:
    """A simulated panel of judges that compare two answers. Prompts of one model share its view."""
    rng = np.random.default_rng(SEED)
    classes = np.array(["A", "B", "tie"])
    truth = rng.choice(3, 600, p=[0.42, 0.42, 0.16])
    models = {
        "small": (0.62, ["plain", "rubric", "stepwise", "terse"]),
        "medium": (0.76, ["plain", "rubric"]),
        "large": (0.84, ["plain"]),
        "open": (0.74, ["plain"]),
        "tuned": (0.8, ["plain"]),
    }
    verdicts: dict[str, np.ndarray] = {}
    for model, (accuracy, prompts) in models.items():
        view = _blurred(rng, truth, accuracy, 3)
        verdicts |= {f"{model}/{prompt}": _blurred(rng, view, 0.93, 3) for prompt in prompts}
    verdicts["small/plain-rerun"] = verdicts["small/plain"]
    pairs = pd.Index([f"pair{row:03}" for row in range(len(truth))], name="item")
    wide = pd.DataFrame({judge: classes[codes] for judge, codes in verdicts.items()}, pairs)
    return {
        "judges_votes": wide.melt(var_name="judge", value_name="label", ignore_index=False),
        "judges_truth": pd.DataFrame({"label": classes[truth]}, pairs),
    }


def arena() -> dict[str, pd.DataFrame]:
    """Simulated comparisons of six systems. Four of ten judges favour the left, and system 0."""
    votes = Arena(systems=6, prompts=60, pairs=6).draw(SEED).votes.to_frame()
    votes = votes.assign(judge="judge " + votes["annotator"].astype(str))
    return {"arena_votes": votes.set_index("prompt")[["judge", "left", "right", "label"]]}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in {**digits(), **crowd(), **judges(), **arena()}.items():
        table.to_csv(folder / f"{name}.csv", lineterminator="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("examples"))
    main(parser.parse_args().folder)

"""The ways into a fit: `aggregate`, `aggregate_stream` and `load`."""

from collections.abc import Hashable, Iterable, Sequence
from os import PathLike
from typing import Any

import jax

from blindens._util.progress import bar, showing
from blindens.assess.gold import with_gold
from blindens.fit import model_file
from blindens.fit.prepare import SideInformation
from blindens.fit.train import as_method, checked_key, train
from blindens.kinds import kind_named
from blindens.kinds.reading import read_votes
from blindens.methods.base.method import Method
from blindens.methods.table import name_of
from blindens.result import Model, Result


def aggregate(
    votes: object,
    *,
    kind: str = "labels",
    method: str | Method = "auto",
    features: object = None,
    groups: object = None,
    gold: object = None,
    exclude: object = None,
    classes: Iterable[Hashable] | None = None,
    class_prior: object = None,
    seed: int = 0,
    progress: bool | None = None,
    devices: Sequence[jax.Device] | None = None,
) -> Result:
    """Infer each item's label, and how far to trust each annotator.

    Args:
        votes: A path, or several; a long frame (item, annotator, label); a wide frame; an integer
            array of items x annotators, with -1 for no vote; or `Votes`.
        kind: What a vote is: `labels`, `ordered`, `ratings`, `probabilities`, `answers`,
            `questions` or `comparisons`. Left at `labels`, `Votes` keep the kind that they have.
        method: A name, or an object such as `blindens.methods.CLA(clusters=100)`. `auto` stands
            for the default of the kind.
        features: A frame or a Series of text, indexed by item id; a path; or an array.
        groups: Annotator -> group, as a mapping, a sequence or a path. Left out, they are found.
        gold: Item -> label, for the few items whose truth is known. If they pass for a random
            sample, the default method learns from them as in `Result.learn`.
        exclude: The annotator or annotators whose votes are left out.
        classes: Every class, in the order of the result's columns. Ties go to the earlier one.
        class_prior: The known class balance, as a mapping or in the order of the classes.
        seed: Seeds whatever is random in the fit.
        progress: Whether to show progress bars. By default they show on long work in a terminal.
        devices: JAX devices to shard the items over, such as `jax.devices()`.

    Raises:
        InputError: If the input cannot be used. The message names the cause and the cure.

    Example:
        >>> import numpy as np
        >>> votes = np.array([[0, 0, 1], [1, 1, 1], [0, -1, 0]])
        >>> aggregate(votes, method="majority").labels.tolist()
        [0, 1, 0]
    """
    method = as_method(method)
    checked_key(seed)  # before the votes are read, which may take long
    given = SideInformation(
        features, groups, gold, class_prior, classes_declared=classes is not None
    )
    with showing(progress):
        with bar("Reading"):
            votes = read_votes(votes, kind=kind, classes=classes, exclude=exclude)
        method = kind_named(votes.kind).method_for(method)
        with bar(f"Fitting {name_of(method)}"):
            known = votes.gold if gold is None else gold
            if known is None or name_of(method) != kind_named(votes.kind).default:
                return Result(train(votes, method, given, seed, devices))
            return Result(
                *with_gold(
                    lambda blind: train(votes, method, given._replace(blind=blind), seed, devices),
                    known,
                )
            )


def aggregate_stream(
    source: str | PathLike[str],
    output: str | PathLike[str] | None,
    *,
    method: str | Method = "dependent",
    groups: object = None,
    classes: Iterable[Hashable] | None = None,
    class_prior: object = None,
    seed: int = 0,
    progress: bool | None = None,
    **options: Any,
) -> Model:
    """Label a Parquet or CSV file, wide or sorted by item, without holding it in memory.

    The passes find the annotators and a sample, add up the groups' moments, add up the top
    level's, and write the labels to `output` (None is standard output). With `groups` given, the
    result is that of `aggregate`; otherwise they are found on the sample. `options` are those of
    `read_votes`, and `rows`: how many to hold at a time.
    """
    from blindens.fit.stream import fit_stream

    method = as_method(method)
    with showing(progress):
        return Model(
            fit_stream(source, output, method, groups, classes, class_prior, seed, options)
        )


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `--save` wrote.

    Raises:
        InputError: If the file is no model, is damaged, or is of a newer format.
    """
    return Model(model_file.load(path))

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
    """Infer each item's label from its votes, and how far to trust each annotator.

    Ids match by their text, so `7` finds `"7"`. It finds `"007"` only if the votes have no other
    id that it could be. Side information that comes as an array or a sequence follows the rows or
    columns of wide votes. With long votes, the ids must then be 0, 1, 2 and so on.

    Args:
        votes: A path, or several; a long frame (item, annotator, label); a wide frame, with a
            column for each annotator; an integer array of items x annotators, with -1 for no vote;
            or the `Votes` of `read_votes`, which has more options.
        kind: What a vote is: `labels`, `ordered`, `ratings`, `probabilities`, `answers`,
            `questions` or `comparisons`. Left at `labels`, `Votes` keep the kind that they have.
        method: A name, or an object such as `blindens.methods.CLA(clusters=100)`. `auto` stands
            for the default of the kind.
        features: What describes the items: a frame or a Series of text, indexed by item id; a
            path; or an array. An item that has only features is added after the others.
        groups: Annotator -> group, for annotators who are known to err together, as a mapping, a
            sequence or a path. An annotator that it omits stands alone. With none, groups are
            found from the votes.
        gold: Item -> label, for the few items whose truth is known. They get that label. If they
            pass for a random sample, the default method learns from them as in `Result.learn`.
        exclude: The annotator or annotators whose votes are left out. A saved model does not
            remember them.
        classes: Every class, in the order of the result's columns. By default the classes are
            sorted. A tie goes to the earlier one. A class with no vote has probability 0, unless
            `gold` or `class_prior` speaks for it.
        class_prior: The known class balance, as a mapping or in the order of the classes. The fit
            holds it fixed. `majority` and `truthfinder` use it only to rule out classes of share 0.
        seed: Seeds whatever is random in the fit. On a CPU, the same call gives the same bits. The
            order of rows and columns does not matter either, up to about two million votes.
        progress: Whether to show progress bars. By default they show in a terminal or a notebook,
            once work has taken a second.
        devices: JAX devices to shard the items over, such as `jax.devices()`.

    Returns:
        The labels, and all that is known about them. An item with no vote is kept, with a missing
        label and the class prior, and an annotator with no vote is kept with no effect.

    Raises:
        InputError: If the input cannot be used, or the fit would not fit in memory. The limit is
            the machine's or the container's memory, or else `BLINDENS_MEMORY_GB`.

    Examples:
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

    The file is read four times: for the annotators, the classes and a uniform sample; for the
    groups' moments; for the top level's moments; and for the labels, which are written as they are
    found. Streaming takes no features or gold. It stores the moments, and refuses more than 2²⁶
    numbers: L (mK)³ for L groups of up to m annotators among K classes, or (LK)³ at the top level.
    With `order=2`, these are squares.

    Args:
        source: The file of votes.
        output: Where to write the labels. None is standard output.
        method: `dependent`, by name or as an object.
        groups: As in `aggregate`, whose result is then matched to within the solver's tolerance.
            Left out, the groups are found on the sample.
        classes: As in `aggregate`.
        class_prior: As in `aggregate`.
        seed: Seeds the sample and the fit.
        progress: Whether to show progress bars.
        **options: Those of `read_votes`, and `rows`: how many rows to hold at a time.

    Examples:
        >>> aggregate_stream("examples/digits_votes.csv", "labels.csv")
        Model(dependent, 20 annotators, 10 classes)
    """
    from blindens.fit.stream import fit_stream

    method = as_method(method)
    with showing(progress):
        return Model(
            fit_stream(source, output, method, groups, classes, class_prior, seed, options)
        )


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `--save` wrote. Loading runs no code from the file.

    Args:
        path: The file. One that an earlier release saved is converted as it loads.

    Raises:
        InputError: If the file is no model, is damaged, or is of a newer format.

    Examples:
        >>> aggregate("examples/judges_votes.csv", method="majority").model.save("panel.model")
        >>> load("panel.model")
        Model(majority, 10 annotators, 3 classes)
    """
    return Model(model_file.load(path))

"""Where a sweep's votes come from: the generator, the public sets, or the user's files."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile

import numpy as np
import pandas as pd

import blindens
from blindens import datasets
from blindens._util.errors import InputError, unknown
from blindens._util.options import build_from, check_options, option
from blindens.data.ids import match_ids
from blindens.data.selection import in_use
from blindens.data.votes import Triples, Votes
from blindens.datasets import Dataset, Synthetic
from blindens.datasets.catalogue import catalogue, entry_of
from blindens.features import fit_encoder
from blindens.features.text import Style
from blindens.fit.joins import join_features, join_groups, join_labels
from blindens.kinds import KINDS, kind_named

from .config import Options

STORED = "votes.parquet", "truth.parquet", "about.json"
NOISE_COLUMNS = 200  # in place of features that are not numbers


@dataclass(frozen=True, kw_only=True)
class Generated(Synthetic, traced=True):
    """The paper's generator, drawn anew for each seed.

    Attributes:
        wrong_groups: The share of annotators that methods are told are in another group.
    """

    wrong_groups: float = option(0.0, least=0, most=1, traced=False)

    def told_groups(self) -> tuple[int, ...]:
        """The groups that methods are given. A larger share of wrong ones includes a smaller."""
        groups, rng = np.array(self.assignment()), np.random.default_rng(1)
        count = groups.max() + 1
        order, shifts = rng.permutation(len(groups)), rng.integers(1, max(count, 2), len(groups))
        moved = order[: round(self.wrong_groups * len(groups))]
        groups[moved] = (groups[moved] + shifts[moved]) % count
        return tuple(pd.factorize(groups)[0].tolist())


@dataclass(frozen=True, kw_only=True)
class Given(ABC):
    """Votes that methods get as a user's, through `aggregate`.

    Attributes:
        use_features: Give methods the features, Gaussian noise in their place, or none.
    """

    use_features: Literal["given", "noise", "none"] = "given"

    def __post_init__(self) -> None:
        check_options(self)

    @abstractmethod
    def checksums(self) -> object:
        """What tells these files from any others."""

    def settings(self) -> Options:
        """The source's options, as they stand under `data`."""
        return {key: value for key, value in asdict(self).items() if key != "name"}

    def features_for(self, dataset: Dataset, seed: int) -> pd.DataFrame | pd.Series | None:
        """The features that a run is given."""
        if dataset.features is None or self.use_features == "none":
            return None
        if self.use_features == "given":
            return dataset.features
        table = pd.DataFrame(dataset.features)
        shape = len(table), table.select_dtypes("number").shape[1] or NOISE_COLUMNS
        noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
        return pd.DataFrame(noise, table.index)


@dataclass(frozen=True, kw_only=True)
class Fixed(Given):
    """Votes that are the same for every seed.

    Attributes:
        kind: Read them as another kind than their own.
        checks: Reveal the truth of so many random items to each run, and score only the others.
        held_out: Hide this share of the votes from each run, and measure how well its labels
            predict them. That needs no truth, and so can choose a method's settings.
        text: Encode text in this style once for each seed, and give all methods those numbers.
            Left out, each method encodes it as its own option `text` says.
    """

    kind: str | None = None
    checks: int = option(0, least=0)
    held_out: float = option(0.0, least=0, most=0.9)
    text: Style | None = None

    @abstractmethod
    def load(self) -> Dataset:
        """Read the votes and their truth."""

    def features_for(self, dataset: Dataset, seed: int) -> pd.DataFrame | pd.Series | None:
        given = super().features_for(dataset, seed)
        if given is None or self.text is None:
            return given
        encoder, encoded, _ = fit_encoder(table := pd.DataFrame(given), self, seed)
        if "text" not in encoder.blocks:
            return given
        return pd.DataFrame(encoded, table.index)[encoded.any(1)]

    def split(self, votes: Votes, seed: int) -> tuple[Votes, Triples]:
        """The votes that a run is given, and those that are held out."""
        if votes.kind != "labels":
            raise InputError(f"data.held_out is for labels, and these votes are {votes.kind}.")
        place = np.random.default_rng([seed, 1]).permutation(len(votes))
        hidden, cast = place < max(round(self.held_out * len(votes)), 1), votes.to_triples()
        kept, held = (Triples(*(codes[part] for codes in cast)) for part in (~hidden, hidden))
        return votes._with_codes(kept), held

    def checked(self, dataset: Dataset, seed: int) -> pd.Series:
        """The truths that a run is given. For one seed, more checks include fewer."""
        voted = dataset.votes.items[in_use(dataset.votes).items]
        truth = dataset.truth[match_ids(dataset.truth.index, voted) >= 0]
        if self.checks >= len(truth):
            raise InputError(
                f"{self.checks} checks leave none of the {len(truth)} truths to score."
            )
        return truth.iloc[np.random.default_rng(seed).permutation(len(truth))[: self.checks]]


@dataclass(frozen=True, kw_only=True)
class Public(Fixed):
    """One set of the catalogue."""

    name: str

    def load(self) -> Dataset:
        found = datasets.load(self.name)
        return replace(found, votes=blindens.read_votes(found.votes, kind=self.kind or "labels"))

    def checksums(self) -> object:
        return entry_of(self.name)["sources"]


@dataclass(frozen=True, kw_only=True)
class Files(Fixed):
    """The user's own files, and the options of `read_votes`. Gold items are not scored."""

    votes: str | None = None
    truth: str | None = None
    features: str | None = None
    groups: str | None = None
    gold: str | None = None
    format: str | None = None
    item: str | None = None
    annotator: str | None = None
    label: str | None = None
    question: str | None = None
    missing: object = None
    repeats: str | None = None
    classes: tuple[object, ...] | None = None
    encoding: str | None = None

    def checksums(self) -> object:
        if self.votes is None or self.truth is None:
            raise InputError("data=files needs both data.votes=FILE and data.truth=FILE.")
        paths = self.votes, self.truth, self.features, self.groups, self.gold
        return [path and _checksum(path) for path in paths]

    def load(self) -> Dataset:
        names = (
            "kind",
            "format",
            "item",
            "annotator",
            "label",
            "question",
            "missing",
            "repeats",
            "classes",
            "encoding",
        )
        options = {name: value for name in names if (value := getattr(self, name)) is not None}
        votes, features, groups = blindens.read_votes(self.votes, **options), None, None
        if self.features:
            votes, table = join_features(self.features, votes)
            features = table.set_axis(votes.items).dropna(how="all")
        if self.groups:
            votes, groups = join_groups(self.groups, votes)
        joined, truth = join_labels(self.truth, votes, "true labels")
        if (given := self.gold or votes.gold) is not None:
            votes, gold = join_labels(given, votes, "gold labels")
            votes, truth[gold >= 0] = replace(votes, gold=labels_of(votes, gold)), -1
        return Dataset(
            name=Path(str(self.votes)).name,
            votes=votes,
            truth=labels_of(joined, truth),
            features=features,
            groups=groups,
        )


@dataclass(frozen=True, kw_only=True)
class Npz(Fixed):
    """One task in the layout of the CLA authors' demo."""

    path: str

    def checksums(self) -> object:
        return _checksum(self.path)

    def load(self) -> Dataset:
        votes = blindens.read_votes(self.path)
        try:
            with np.load(Path(self.path).expanduser(), allow_pickle=False) as arrays:
                truth = arrays["true_labels"]
                features = pd.DataFrame(arrays["feature"]) if "feature" in arrays else None
        except (KeyError, ValueError, BadZipFile) as error:
            raise InputError(
                f"{self.path} must hold true_labels, and may hold feature, both as plain arrays "
                f"of numbers: {error}"
            ) from error
        truth = truth.argmax(1) if truth.shape == votes.shape[::2] else truth.ravel()
        joined, codes = join_labels(truth, votes, "true labels")
        name = Path(self.path).stem
        return Dataset(name=name, votes=votes, truth=labels_of(joined, codes), features=features)


@dataclass(frozen=True, kw_only=True)
class CorpusSet(Fixed):
    """One set of a corpus: a folder with votes.parquet, truth.parquet and about.json."""

    path: str

    def checksums(self) -> object:
        return [_checksum(str(Path(self.path, name))) for name in STORED]

    def about(self) -> Options:
        """Read the set's `source` and `kind`. By default it is its own source, of labels."""
        path = Path(self.path, "about.json").expanduser()
        try:
            return {"source": path.parent.name, "kind": "labels", **json.loads(path.read_bytes())}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"Could not read {path} as a JSON object: {error}") from error

    def load(self) -> Dataset:
        votes, truth, _ = (str(Path(self.path, name)) for name in STORED)
        return replace(
            Files(votes=votes, truth=truth, kind=self.kind).load(),
            name=Path(self.path).name,
            suite=str(self.about()["source"]),
        )


Source = Generated | Given


def sources_of(data: Options) -> list[tuple[str, Source]]:
    """The named sources that the config's `data` stands for."""
    options = dict(data)
    kind = str(options.pop("name", None))
    sets = options.pop("sets", None)  # an experiment's own, which another choice of data replaces
    if kind == "synthetic":
        return [(kind, build_from(Generated, options, "data=synthetic"))]
    if kind == "files":
        files = build_from(Files, options, "data=files")
        return [(Path(files.votes or "").stem, files)]
    if kind == "npz":
        if (path := options.pop("path", None)) is None:
            raise InputError("data=npz needs data.path: an .npz file, or a folder of them.")
        tasks = sorted(Path(str(path)).expanduser().glob("*.npz")) or [Path(str(path))]
        return [(t.stem, build_from(Npz, {**options, "path": str(t)}, "data=npz")) for t in tasks]
    if kind == "corpus":
        return _corpus(options)
    names = _sets(sets if kind == "public" else kind)
    return [(name, build_from(Public, {**options, "name": name}, f"data={kind}")) for name in names]


def kind_in(data: Options) -> str:
    """The kind of vote that the config's `data` stands for. A mixture counts as labels."""
    if data.get("kind") is not None and (data.get("name") != "custom" or data["kind"] in KINDS):
        return kind_named(data["kind"]).name
    wanted = data.get("sets") if data.get("name") == "public" else data.get("name")
    wanted = wanted if isinstance(wanted, list) else [wanted]
    suites = {catalogue().get(str(name), {}).get("suite", str(name)) for name in wanted}
    return suites.pop() if len(suites) == 1 and suites < set(KINDS) else "labels"


def _corpus(options: Options) -> list[tuple[str, Source]]:
    root = options.pop("path", None)
    files = Path(str(root)).expanduser().glob(f"*/{STORED[0]}") if root else []
    folders = sorted(file.parent for file in files)
    sets = [build_from(CorpusSet, {**options, "path": str(f)}, "data=corpus") for f in folders]
    kind = options.get("kind") or "labels"
    if not (sets := [one for one in sets if one.about()["kind"] == kind]):
        raise InputError(
            f"data=corpus needs data.path: a folder that has a folder for each set of {kind}, with "
            f"{', '.join(STORED)}."
        )
    return [(Path(one.path).name, one) for one in sets]


def _sets(wanted: Any) -> list[str]:
    suites = [entry["suite"] for entry in catalogue().values()]
    if not wanted:
        raise InputError("data=public needs sets or suites, as in data.sets=[rte,ensemble].")
    names = []
    for name in map(str, wanted if isinstance(wanted, list) else [wanted]):
        if name not in (*catalogue(), *suites):
            raise unknown("There is no data set or suite", name, [*suites, *catalogue()])
        names += datasets.names(name) if name in suites else [name]
    return list(dict.fromkeys(names))


def labels_of(votes: blindens.Votes, codes: np.ndarray) -> pd.Series:
    """The classes that `codes` stand for, by item id, less the items that have none."""
    return pd.Series(votes.classes[codes[codes >= 0]], votes.items[codes >= 0])


def _checksum(path: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}. Check the path.") from error

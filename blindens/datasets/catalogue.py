"""The public sets by name: where their files come from, and fetching them."""

import json
import os
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from blindens._util.errors import InputError, unknown
from blindens._util.files import scratch_folder
from blindens._util.progress import bar, showing
from blindens.datasets import layouts
from blindens.datasets.dataset import Dataset

HOST = "https://raw.githubusercontent.com"


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    """Each set's suite, layout, credit and sizes, and its files' checksums by repository@commit."""
    return json.loads(files(__package__).joinpath("catalogue.json").read_text("utf-8"))


def names(suite: str | None = None) -> list[str]:
    """List the names of the public sets, which `load` takes.

    Args:
        suite: Only the sets of this suite. The suites of labels are "crowd", "ensemble", "rules",
            "features" and "many-classes". The others are named for their kind of vote: "ratings",
            "probabilities", "answers" and "questions".

    Examples:
        >>> names("rules")
        ['youtube', 'sms', 'trec_questions']
    """
    found = [name for name, entry in catalogue().items() if suite in (None, entry["suite"])]
    if not found:
        suites = dict.fromkeys(entry["suite"] for entry in catalogue().values())
        raise InputError(f"There is no suite {suite!r}. The suites are {', '.join(suites)}.")
    return found


def entry_of(name: str) -> dict[str, Any]:
    """The catalogue's facts about a set."""
    if name not in catalogue():
        raise unknown("There is no data set", name, catalogue())
    return catalogue()[name]


def load(name: str, *, progress: bool | None = None) -> Dataset:
    """Load a public set of votes, with its truth.

    The files are not part of blindens. Each is downloaded once, from a fixed commit of the GitHub
    repository that publishes it, and is checked against its SHA-256. Two environment variables name
    folders, both laid out as `<owner>/<repository>/<path>`:

    - `BLINDENS_DATA` is looked in first, so that nothing need be downloaded.
    - `BLINDENS_CACHE` keeps the downloads. By default that is the user's cache folder.

    Args:
        name: One of `names()`.
        progress: Whether to show a progress bar. By default a terminal or a notebook does.

    Raises:
        InputError: If there is no such set, or a file cannot be had or has the wrong checksum.

    Examples:
        >>> load("bluebird").votes.shape  # doctest: +SKIP
        (108, 39, 2)
    """
    entry = entry_of(name)
    wanted = [(source, *file) for source, held in entry["sources"].items() for file in held.items()]
    paths = []
    with showing(progress), bar(f"Fetching {name}", len(wanted)) as advance:
        for source, path, sha256 in wanted:
            paths.append(fetch(source, path, sha256))
            advance(1)
    parts = getattr(layouts, entry["layout"])(paths)
    votes = replace(parts.pop("votes"), source=f"the data set {name}")
    if sizes := entry.get("group_sizes"):
        parts["groups"] = pd.Series(np.repeat(np.arange(len(sizes)), sizes), votes.annotators)
    parts["truth"] = parts["truth"].rename("truth")
    if parts["truth"].index.nlevels == 1:
        parts["truth"] = parts["truth"].rename_axis("item")
    return Dataset(name=name, suite=entry["suite"], credit=entry["credit"], votes=votes, **parts)


def fetch(source: str, path: str, sha256: str) -> Path:
    """The local copy of one file of `source`, which is repository@commit."""
    import pooch

    repository, commit = source.split("@")
    folder = os.environ.get("BLINDENS_DATA")
    if folder and (local := Path(folder, repository, path).expanduser()).is_file():
        if pooch.file_hash(str(local)) != sha256:
            raise InputError(
                f"{local} has the wrong checksum. Replace it with the file of commit {commit}, "
                "or remove it so that it is downloaded."
            )
        return local
    url = f"{HOST}/{repository}/{commit}/{quote(path)}"
    cached = Path(os.environ.get("BLINDENS_CACHE") or pooch.os_cache("blindens"), repository, path)
    if (cached := cached.expanduser()).is_file() and pooch.file_hash(str(cached)) == sha256:
        return cached
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(cached.parent) as part:  # a signal would strand pooch's temporary file
            return Path(pooch.retrieve(url, sha256, fname=cached.name, path=part)).replace(cached)
    except OSError as error:
        raise InputError(
            f"Could not download {url} ({type(error).__name__}). Check the connection, or set "
            f"BLINDENS_DATA to a folder that holds {repository}/{path}."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {url} has the wrong checksum, and was discarded. Try again, or set "
            f"BLINDENS_DATA to a folder that holds {repository}/{path}."
        ) from error

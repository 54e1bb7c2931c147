"""Model files: a zip of one JSON header and .npy arrays. Loading runs nothing from the file."""

import json
import zipfile
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from blindens._util.errors import InputError
from blindens._util.files import atomic
from blindens._util.version import __version__
from blindens.data.seen import Seen
from blindens.features.encoder import FeatureEncoder
from blindens.fit import migrations
from blindens.io.sources import documents, files
from blindens.io.sources.opening import read_array
from blindens.kinds import kind_named
from blindens.methods.base.fitted import Fitted
from blindens.methods.base.method import Method
from blindens.methods.table import METHODS, build, name_of

FORMAT, VERSION, HEADER = "blindens model", 6, "model.json"


def save(model: Fitted, path: str | PathLike[str]) -> None:
    """Write a model. The same model always gives the same bytes."""
    arrays: list[np.ndarray] = []
    parts = {entry.name: getattr(model, entry.name) for entry in fields(model)}
    parts["encoder"] = model.encoder and vars(model.encoder)
    parts["seen"] = {name: parts.pop(name) for name in ("items", "votes")}
    parts["seen"]["runs"] = model.seen.runs
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "model": {name: _encode(part, arrays) for name, part in parts.items()},
    }
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Fitted:
    """Read a model of this version of the format, or of an earlier one."""
    path = Path(path).expanduser()
    with files.opened(path) as file:
        data = file.read(len(files.ZIP))
        data += file.read() if data == files.ZIP else b""
    foreign = InputError(
        f"{path.name} is not a blindens model, or is damaged. "
        "Make one with `blindens aggregate VOTES --save MODEL`."
    )
    if not data.startswith(files.ZIP):
        raise foreign
    with files.archive(data, path) as archive:
        if HEADER not in archive.namelist():
            raise foreign
        try:
            (header,), _ = documents.parse(archive.read(HEADER).decode(), path.name)
            if header["format"] != FORMAT:
                raise foreign
            if header["version"] > VERSION:
                raise InputError(
                    f"{path.name} has the model format version {header['version']}, which is newer "
                    f"than this blindens reads ({VERSION}). Upgrade blindens."
                )
            return _assemble(header["version"], header["model"], archive, path)
        except InputError:
            raise
        except Exception as error:  # whatever is wrong inside, the cure is the same
            raise InputError(
                f"{path.name} is damaged ({type(error).__name__}: {str(error)[:80]}). "
                "Copy or save the model again."
            ) from None


def _assemble(version: int, stored: dict[str, Any], archive: zipfile.ZipFile, path: Path) -> Fitted:
    parts = {name: _decode(node, archive, path) for name, node in stored.items()}
    if version < VERSION:
        parts = migrations.migrated(parts)
    seen, encoder = parts.pop("seen"), parts.pop("encoder")
    model = Fitted(
        **parts,
        encoder=encoder and FeatureEncoder(**encoder),
        items=seen["items"],
        votes=seen["votes"],
        seen=Seen((seen["runs"],)),
    )
    fitted, listed = len(model.classes[model.fitted_classes]), kind_named(model.kind).listed
    if not (
        isinstance(model.method, Method)
        and isinstance(model.params, dict)
        and model.annotators.is_unique
        and (listed or (model.prior.shape, model.typical.shape) == ((fitted,), (fitted, fitted)))
    ):
        raise ValueError("its parts do not fit together")
    return model


def _encode(value: Any, arrays: list[np.ndarray]) -> object:
    """A JSON scalar, or an object whose one key tells the type."""
    match value:
        case np.generic():
            return _encode(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case Method():
            options = {name: _encode(part, arrays) for name, part in _options(value).items()}
            return {"method": {"name": _stored_name(value), "options": options}}
        case dict():
            return {"dict": [[_encode(part, arrays) for part in pair] for pair in value.items()]}
        case list() | tuple():
            kind = "list" if isinstance(value, list) else "tuple"
            return {kind: [_encode(part, arrays) for part in value]}
        case pd.Index():
            return {"ids": _encode_ids(value, arrays)}
        case pd.Series():
            return {"series": [_encode_ids(pd.Index(p), arrays) for p in (value, value.index)]}
        case np.ndarray() if value.dtype.hasobject:
            return {"objects": _encode(value.tolist(), arrays)}
        case np.ndarray() | jax.Array():
            place = {"number": len(arrays), "shape": value.shape}
            arrays.append(np.asarray(value))
            return {"numpy" if isinstance(value, np.ndarray) else "jax": place}
    raise InputError(f"A model file cannot hold a {type(value).__name__}.")


def _options(method: Method) -> dict[str, object]:
    """The options that a file keeps. Code is left out, if predictions do not need it."""
    options = {}
    for entry in fields(method):
        value, needed = getattr(method, entry.name), entry.metadata.get("predicts")
        if needed is None or isinstance(value, str | None):
            options[entry.name] = value
        elif needed:
            raise InputError(
                f"A model with a {entry.name} of your own cannot be saved: a model file holds no "
                "code. Keep model.params, which is a dict of arrays."
            )
    return options


def _stored_name(method: Method) -> str:
    """A method's name in a file. One that only an import could rebuild is refused."""
    retired: dict[type, str] = {cls: name for name, cls in migrations.RETIRED.items()}
    if (name := name_of(method)) in METHODS or type(method) in retired:
        return retired.get(type(method), name)
    raise InputError(
        f"A model of {name} cannot be saved: a model file holds no code, so it can "
        "only name a method of blindens. Keep model.params, which is a dict of arrays."
    )


def _encode_ids(ids: pd.Index, arrays: list[np.ndarray]) -> object:
    """Ids keep their types. One of a type that JSON lacks keeps its text, by which ids match."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        known = value is None or isinstance(value, int | float | str | np.number | np.bool_)
        return value if known else None if value is pd.NA else str(value)

    if isinstance(ids.dtype, np.dtype) and not ids.dtype.hasobject:
        return _encode(ids.to_numpy(), arrays)
    return _encode([plain(value) for value in ids.tolist()], arrays)


def _decode(node: Any, archive: zipfile.ZipFile, path: Path) -> Any:
    if not isinstance(node, dict):
        return node
    decode = partial(_decode, archive=archive, path=path)
    ((kind, body),) = node.items()
    match kind:
        case "method":
            try:
                options = {key: decode(value) for key, value in body["options"].items()}
                name = body["name"]
                make = migrations.RETIRED.get(name) or partial(build, name)
                return make(**migrations.migrated_options(name, options))
            except InputError as error:
                raise InputError(
                    f"{path.name} is damaged, or from a newer blindens. {error}"
                ) from None
        case "dict":
            return {decode(key): decode(value) for key, value in body}
        case "list" | "tuple":
            return (list if kind == "list" else tuple)(map(decode, body))
        case "ids":
            return pd.Index(decode(body), tupleize_cols=False)
        case "series":
            values, ids = map(decode, body)
            exact = object if isinstance(values, list) and None in values else None
            return pd.Series(values, pd.Index(ids, tupleize_cols=False), dtype=exact)
        case "objects":
            return np.array(decode(body), object)
        case "numpy" | "jax":
            array = read_array(archive.read(f"{body['number']:d}.npy"), path)
            if list(array.shape) != body["shape"]:
                raise ValueError(f"array {body['number']} has the wrong shape")
            return jax.device_put(array) if kind == "jax" else array
    raise ValueError(f"unknown part {kind!r}")

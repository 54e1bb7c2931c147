"""The command line's text as values."""

import ast
import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blindens._util.errors import InputError
from blindens.methods.table import build

if TYPE_CHECKING:
    from blindens.methods.base.method import Method

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def _split(text: str) -> list[str]:
    """Values between commas. Quotes keep a comma within one."""
    row = next(csv.reader([re.sub(r"[\r\n]", " ", text)], skipinitialspace=True))
    return [part.strip() for part in row]


def parse_votes(given: Sequence[str | Path] | str | Path) -> Path | list[Path]:
    """One path, or a list of several. `-` is standard input."""
    names = [given] if isinstance(given, str | Path) else given
    paths = [Path("/dev/stdin" if str(name) == "-" else name) for name in names]
    return paths[0] if len(paths) == 1 else paths


def parse_classes(text: str | None) -> list[Any] | None:
    """`A,B` as a list, of integers if all are."""
    if text is None:
        return None
    classes = _split(text)
    if not classes or not all(classes):
        raise InputError(f"--classes takes names between commas, such as cat,dog, not {text!r}.")
    whole = all(re.fullmatch(r"0|[+-]?[1-9][0-9]{0,17}", name) for name in classes)
    return [int(name) for name in classes] if whole else classes


def parse_several(texts: list[str] | None) -> list[str] | None:
    """Every value of an option, such as `--missing`, that is given once or more."""
    return [part for text in texts for part in _split(text)] if texts else None


def parse_pair(text: str | None) -> list[str] | None:
    """The two systems of `--compare`."""
    if text is not None and (len(pair := _split(text)) != 2 or not all(pair)):
        raise InputError(f"--compare takes two systems, such as A,B, not {text!r}.")
    return None if text is None else pair


def parse_prior(text: str | None) -> dict[str, float] | list[float] | None:
    """`A=0.7,B=0.3` as a mapping, or `0.7,0.3` as a list."""
    if text is None:
        return None
    pairs = [part.rpartition("=") for part in _split(text)]
    with suppress(ValueError):
        shares = [float(share) for _, _, share in pairs]
        names = [name.strip() for name, _, _ in pairs]
        if not any(names):
            return shares
        if all(names) and len(set(names)) == len(names):
            return dict(zip(names, shares, strict=True))
    raise InputError(f"--class-prior takes a share per class, such as A=0.7,B=0.3, not {text!r}.")


def parse_method(name: str, settings: list[str] | None, kind: str | None = None) -> "Method":
    """The method with its `--set key=value` options."""
    from blindens.kinds import kind_named

    name, options = kind_named(kind or "labels").method_name(name), {}
    for setting in settings or []:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes key=value, such as smoothing=0.1, not {setting!r}.")
        key = key.replace("-", "_")
        options[key] = _option(name, key, text)
    return build(name, **options)


def _option(name: str, key: str, text: str) -> object:
    """The first reading that the option accepts: a literal, the text itself, or a list."""
    value = _literal(text)
    whole = [int(value)] if isinstance(value, float) and value.is_integer() else []
    for reading in (value, *whole, text, tuple(map(_literal, _split(text.strip("[]"))))):
        with suppress(InputError):
            build(name, **{key: reading})
            return reading
    return value


def _literal(text: str) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text

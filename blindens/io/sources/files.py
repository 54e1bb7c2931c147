"""A path's bytes: unpacked within the limits, and decoded where they are text."""

import bz2
import gzip
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from blindens._util.errors import InputError
from blindens.io import limits

ZIP = b"PK\x03\x04"
PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
PACKED |= {b"BZh%d" % level: bz2.open for level in range(1, 10)}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
NAME_IT = (
    "For text in an older code page, give --encoding, such as cp1252 (Western European), cp1251 "
    "(Cyrillic), gb18030 (Chinese) or cp932 (Japanese)."
)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file, unpacked as it is read if it is compressed."""
    try:
        with path.open("rb") as file:
            start = file.peek(8)
            unpack = next((way for magic, way in PACKED.items() if start.startswith(magic)), None)
            yield file if unpack is None else unpack(file)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except PermissionError:
        raise InputError(f"{path} cannot be read: permission denied.") from None
    except DAMAGE as error:
        raise damaged(path, error) from None


def damaged(path: Path, error: object) -> InputError:
    return InputError(f"{path.name} is damaged or cut short ({error}). Copy or export it again.")


def _too_large(path: Path, most: int) -> InputError:
    return InputError(
        f"{path.name} unpacks to more than {most // 2**20:,} MB, the limit for a file of its size. "
        "If that is as it should be, unpack it first, or save it as a plain CSV."
    )


def contents(path: Path) -> bytes:
    """All the bytes of a file, of a compressed file, or of the one file in a zip."""
    with opened(path) as file:
        if not isinstance(file, gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile):
            data = file.read()
        else:
            most, buffer = limits.most_unpacked(path.stat().st_size), BytesIO()
            while block := file.read(2**24):
                if buffer.write(block) and buffer.tell() > most:
                    raise _too_large(path, most)
            data = buffer.getvalue()
        if not data.startswith(ZIP):
            return data
        with archive(data, path) as packed:
            inside = members(packed)
            return packed.read(inside[0]) if len(inside) == 1 else data


def archive(data: bytes, path: Path) -> zipfile.ZipFile:
    """A zip whose contents are within the limit. No member yields more than its stated size."""
    try:
        packed = zipfile.ZipFile(BytesIO(data))
    except (*DAMAGE, ValueError) as error:
        raise damaged(path, error) from None
    if sum(entry.file_size for entry in packed.infolist()) > limits.most_unpacked(len(data)):
        raise _too_large(path, limits.most_unpacked(len(data)))
    return packed


def members(packed: zipfile.ZipFile) -> list[str]:
    return [name for name in packed.namelist() if name[-1:] != "/" and "__MACOSX" not in name]


def as_text(data: bytes, path: Path, encoding: str | None = None, cure: str = "") -> str:
    """Text in the encoding that was named, or else in Unicode."""
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. {NAME_IT}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path.name}, line {line}: this is not {encoding or 'UTF-8'} text. "
            f"Save the table as CSV in UTF-8, or as Parquet, JSON Lines or xlsx. {cure}".strip()
        ) from None

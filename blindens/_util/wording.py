"""Counts and lists in messages."""

from collections.abc import Hashable, Iterable
from typing import Any

UNSETTLED = "The votes cannot settle who is right"  # opens a notice that checked items answer


def counted(count: int, noun: str) -> str:
    """Put a count with its noun, as in "1 item" or "1,200 classes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(names: Iterable[Hashable], most: int = 12) -> str:
    """The first names, as Python would write them, and how many more there are."""
    every: Any = names if hasattr(names, "tolist") else list(names)
    first = every[:most].tolist() if hasattr(every, "tolist") else every[:most]
    shown = ", ".join(repr(name[:60] if isinstance(name, str) else name) for name in first)
    return shown + (f" and {len(every) - most:,} more" if len(every) > most else "")


def few(ids: Iterable[Hashable]) -> str:
    """A short `listed`, for ids."""
    return listed(ids, 4)

"""The one exception that the user's input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the cure."""


def unknown(what: str, word: object, known: Iterable[str]) -> InputError:
    """Make the error for a mistyped `word`, which suggests the nearest of the `known` words."""
    known = list(dict.fromkeys(known))
    close = get_close_matches(str(word), known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known) or 'none'}."
    return InputError(f"{what} {word!r}. {hint}")

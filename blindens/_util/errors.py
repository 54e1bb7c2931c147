"""The one exception that the user's input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The error for input that cannot be used: a file, a table, an array or an option.

    Its message gives the cause, any file and line, and what to change. It spells options as the
    command line does, so `--missing` is `missing=` in Python. It is a `ValueError`.

    Examples:
        >>> import blindens
        >>> try:
        ...     blindens.read_votes("typo.csv")
        ... except InputError as error:
        ...     print(error)
        There is no file typo.csv. Check the path.
    """


def unknown(what: str, word: object, known: Iterable[str]) -> InputError:
    """Make the error for a mistyped `word`, which suggests the nearest of the `known` words."""
    known = list(dict.fromkeys(known))
    close = get_close_matches(str(word), known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known) or 'none'}."
    return InputError(f"{what} {word!r}. {hint}")

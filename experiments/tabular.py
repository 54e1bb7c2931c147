"""A table as Markdown and as LaTeX. Names are escaped, so that they stay text in both."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, these two would be read as its arguments
    "*": "{*}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
}
GREEK_CAPITALS = "ΓΔΘΛΞΠΣΦΨΩ"


@dataclass(frozen=True)
class Number:
    """A cell of digits, signs and ±, which LaTeX sets as mathematics."""

    text: str
    bold: bool = False


@dataclass(frozen=True, eq=False)
class Tabular:
    """Cells of text or `Number`, whose index is the first column.

    Attributes:
        title: The heading in Markdown, and a comment in LaTeX.
        cells: The body.
        suffix: What follows the sweep's name in the name of the LaTeX file.
        note: How to read it.
        rules: The rows that LaTeX draws a line above.
    """

    title: str
    cells: pd.DataFrame
    suffix: str = ""
    note: str = ""
    rules: tuple[int, ...] = ()

    def markdown(self) -> str:
        """A heading, the note and the table."""
        note = f"{self.note}\n\n" if self.note else ""
        return f"### {markdown_text(self.title)}\n\n{note}{markdown(self.cells)}"

    def latex(self) -> str:
        """A `tabular` for `\\input`, in a document that uses the package booktabs."""
        header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in _rows(self.cells))
        for row in sorted(self.rules, reverse=True):
            body.insert(row, r"\midrule")
        lines = [
            f"% {' '.join(f'{self.title}. {self.note}'.split())}",
            rf"\begin{{tabular}}{{{''.join(_alignment(self.cells))}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "".join(f"{line}\n" for line in lines)


def markdown(cells: pd.DataFrame) -> str:
    """A frame as a Markdown table, whose first column is the index."""
    header, *body = (list(map(markdown_text, row)) for row in _rows(cells))
    ruler = ["---:" if side == "r" else "---" for side in _alignment(cells)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ruler, *body])


def with_margin(mean: float, margin: float = np.nan, digits: int = 4) -> str:
    """A mean, and its margin if there were enough runs to have one."""
    if np.isnan(mean):
        return "-"
    return f"{mean:.{digits}f}" + ("" if np.isnan(margin) else f" ± {margin:.{digits}f}")


def _rows(cells: pd.DataFrame) -> list[tuple[object, ...]]:
    return [(cells.index.name or "", *cells.columns), *cells.itertuples(name=None)]


def _alignment(cells: pd.DataFrame) -> list[str]:
    columns = zip(*_rows(cells), strict=True)
    return ["r" if any(isinstance(cell, Number) for cell in column) else "l" for column in columns]


def markdown_text(cell: object) -> str:
    """A cell or a sentence on one line, with nothing in it that Markdown would read as markup."""
    if isinstance(cell, Number):
        return f"**{cell.text}**" if cell.bold else cell.text
    return re.sub(r"[\\|*`<$~]|\b_|_\b|\](?=\()", r"\\\g<0>", " ".join(str(cell).split()))


def _latex_cell(cell: object) -> str:
    if not isinstance(cell, Number):
        text = "".join(map(_latex_character, " ".join(str(cell).split())))
        return re.sub("-(?=-)", "-{}", text)
    if cell.text == "-":
        return "--"
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", cell.text).replace("±", r"\pm")
    return rf"$\mathbf{{{text}}}$" if cell.bold else f"${text}$"


def _latex_character(character: str) -> str:
    """pdfLaTeX reads accented letters as they are, but not Greek ones."""
    name = unicodedata.name(character, "").replace("LAMDA", "LAMBDA")
    if letter := re.fullmatch(r"GREEK SMALL LETTER (?!OMICRON)(\w+)", name):
        return f"$\\{letter[1].lower()}$"
    if character in GREEK_CAPITALS:
        return f"$\\{name.split()[-1].title()}$"
    return LATEX.get(character, character)

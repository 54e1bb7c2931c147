"""What the site adds to the Markdown pages: two pages from the root, equations, and `--help`."""

import html
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from typer.main import get_command
from typer.testing import CliRunner

from blindens.cli.app import app

ROOT = Path(__file__).parents[2]
FROM_ROOT = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}
EQUATION = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the root's pages, with their links made relative to `docs/`."""
    for source, name in FROM_ROOT.items():
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Follow links to the root's pages, and put each command's help in place of its marker."""
    for source, name in FROM_ROOT.items():
        markdown = re.sub(rf"\]\((?:\.\./)?((?:\.\./)*){source}", rf"](\1{name}", markdown)
    return re.sub("<!-- the help of each command -->", lambda _: _help(), markdown)


def on_page_content(content: str, **_: object) -> str:
    """Turn LaTeX into MathML, which a browser draws with no script and no network."""

    def drawn(match: re.Match[str]) -> str:
        display = "block" if match[1] == "div" else "inline"
        return convert(html.unescape(match[2]).replace(r"\log ", r"\log\,"), display=display)

    return EQUATION.sub(drawn, content)


def _help() -> str:
    return "\n".join(
        f"### `{name}`\n\n```text\n"
        f"{CliRunner().invoke(app, [name, '--help'], prog_name='blindens').output}```\n"
        for name in get_command(app).commands  # type: ignore[attr-defined]
    )

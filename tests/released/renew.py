"""At a release, `python -m tests.released.renew` records what later versions must keep."""

import re
from pathlib import Path

from tests.pages import BLOCK, PAGES, named
from tests.released import interface, words

RECORD = Path(__file__).with_name("record")


def main():
    pages = {named(page): page.read_text("utf-8") for page in PAGES}
    code = " ".join(
        re.findall(r"```.*?```|`[^`]+`|members: \[.*?\]", "\n".join(pages.values()), re.DOTALL)
    )
    files = {
        f"{module}.pyi": re.sub("\n{3,}", "\n\n", stub).strip() + "\n"
        for module, stub in interface.stubs(code).items()
    }
    for lines in words.command_line, words.sweep, words.choices:
        files[f"{lines.__name__}.txt"] = "\n".join(lines()) + "\n"
    files["examples.txt"] = "".join(
        f"=== {name}\n" + "".join(f"{block[0]}\n" for block in BLOCK.finditer(text))
        for name, text in pages.items()
        if BLOCK.search(text)
    )
    RECORD.mkdir(exist_ok=True)
    for name, text in files.items():
        (RECORD / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()

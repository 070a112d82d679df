"""Checks that each piece of code in the manual stands in a file that the checks build or run.

A block that names a file after its language is built in a copy of the sources: `--add-to COPY`
writes it there.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    "c": ["examples/*.c"],
    "cmake": ["tests/package/CMakeLists.txt", "examples/libtorch/CMakeLists.txt"],
    "cpp": ["examples/**/*.[ch]pp", "src/**/*.[ch]pp", "tests/**/*.cpp"],
    "python": ["examples/*.py", "tests/python/*.py"],
}
NOT_CODE = {"", "sh", "console", "csv", "json", "text"}


class Block(NamedTuple):
    place: str
    language: str
    file: str  # empty unless the block is a new file, or a change to one
    code: str


def blocks(root: Path) -> Iterator[Block]:
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^ *```(\w*) ?(\S*)\n(.*?)^ *```$", text, re.M | re.S):
            line = text.count("\n", 0, block.start()) + 1
            yield Block(f"{page.relative_to(root)}:{line}", *block.groups())


def squeezed(text: str) -> str:
    """A page may indent and wrap its code in its own way."""
    return "".join(text.split())


def faults(root: Path) -> list[str]:
    sources = {
        language: [squeezed(file.read_text()) for each in patterns for file in root.glob(each)]
        for language, patterns in SOURCES.items()
    }
    found = []
    for place, language, file, code in blocks(root):
        if language in NOT_CODE or file:
            continue
        wanted = squeezed(code)
        if not any(wanted in each for each in sources.get(language, [])):
            places = ", ".join(SOURCES.get(language, ["any file that is checked"]))
            found.append(f"{place}: this code is not in {places}")
    return found


def side(diff: str, sign: str) -> str:
    return "\n".join(line[1:] for line in diff.splitlines() if line.startswith(sign))


def add_to_sources(root: Path, block: Block) -> None:
    path, text = root / block.file, block.code
    if block.language == "diff":
        old, new = side(block.code, "-"), side(block.code, "+")
        if path.read_text().count(old) != 1:
            sys.exit(f"{block.place}: the old text must stand once in {block.file}")
        text = path.read_text().replace(old, new)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    print(block.file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add-to", type=Path, metavar="COPY")
    if copy := parser.parse_args().add_to:
        for named in (each for each in blocks(ROOT) if each.file):
            add_to_sources(copy, named)
    else:
        sys.exit("\n".join(faults(ROOT)) or None)

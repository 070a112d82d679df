"""Checks that each piece of code in the manual stands in a file that the checks build or run."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = {
    "c": ["examples/*.c"],
    "cmake": ["tests/package/CMakeLists.txt"],
    "cpp": ["examples/**/*.[ch]pp", "src/**/*.[ch]pp", "tests/**/*.cpp"],
    "python": ["examples/*.py", "tests/python/*.py"],
}
NOT_CODE = {"", "sh", "console", "csv", "json", "text"}


def squeezed(text: str) -> str:
    """A page may indent and wrap its code in its own way."""
    return "".join(text.split())


def faults(root: Path) -> list[str]:
    sources = {
        language: [squeezed(file.read_text()) for each in patterns for file in root.glob(each)]
        for language, patterns in SOURCES.items()
    }
    found = []
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
            language, code = block[1], squeezed(block[2])
            if language in NOT_CODE or any(code in each for each in sources.get(language, [])):
                continue
            line = text.count("\n", 0, block.start()) + 1
            places = ", ".join(SOURCES.get(language, ["any file that is checked"]))
            found.append(f"{page.relative_to(root)}:{line}: this code is not in {places}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)

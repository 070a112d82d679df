"""What the commands in this folder have in common."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent


def suite_parser(description: str, examples: str, suites: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    paths = [ROOT / "suites" / suite for suite in suites]
    add("suites", nargs="*", default=paths, help=f"CSV files of shapes ({', '.join(suites)})")
    add("--filter", default="", help="a regular expression to find in shape/direction")
    add("--build", type=Path, default=ROOT / "build", metavar="DIR", help="CMake's folder (build)")
    return parser


def some_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """A flag's type: names separated by commas."""
    known = list(choices)

    def parse(text: str) -> list[str]:
        names = text.lower().split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def suite_command(program: str, flags: argparse.Namespace) -> list[str]:
    """Runs a built program on the flags' problems. Further flags go right after its name."""
    path = flags.build / "bin" / program
    if not path.exists():
        raise ValueError(f"{path} is missing: build with -DKERNPICK_BUILD_BENCHMARKS=ON")
    return [str(path), "--filter", flags.filter, "--", *map(str, flags.suites)]


def run_main(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")

"""What the commands in this folder have in common."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent


def base_parser(description: str, examples: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", metavar="DIR", help="CMake's folder (build)")
    return parser


def suite_parser(description: str, examples: str, suites: list[str]) -> argparse.ArgumentParser:
    parser = base_parser(description, examples)
    add = parser.add_argument
    paths = [ROOT / "suites" / suite for suite in suites]
    add("suites", nargs="*", default=paths, help=f"CSV files of shapes ({', '.join(suites)})")
    add("--filter", default="", help="a regular expression to find in shape/direction")
    return parser


def add_storage_flags(parser: argparse.ArgumentParser, note: str | None = None) -> None:
    types = ["float32", "float16", "bfloat16"]
    parser.add_argument("--type", choices=types, default="float32", help=note)
    parser.add_argument("--layout", choices=["nchw", "nhwc"], default="nchw", help=note)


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


def output_file(text: str) -> Path:
    """Checked now, and not after minutes of measuring."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' names no file in a folder that exists")
    return path


def built(program: str, flags: argparse.Namespace) -> str:
    path = flags.build / "bin" / program
    if not path.exists():
        raise ValueError(f"{path} is missing: build with -DKERNPICK_BUILD_BENCHMARKS=ON")
    return str(path)


def suite_command(program: str, flags: argparse.Namespace) -> list[str]:
    """Runs a built program on the flags' problems. Further flags go right after its name."""
    return [built(program, flags), "--filter", flags.filter, "--", *map(str, flags.suites)]


def output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    """Runs it with some variables added to the environment."""
    environment = dict(os.environ) | (environment or {})
    run = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode != 0:
        raise ValueError(f"{command[0]} stopped with status {run.returncode}")
    return run.stdout


def run_main(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")

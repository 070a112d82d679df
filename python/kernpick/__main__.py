"""Starts the kernpick program, which the wheel keeps inside the package."""

import os
import signal
import subprocess
import sys
from pathlib import Path


def main() -> None:
    name = "kernpick.exe" if sys.platform == "win32" else "kernpick"
    program = Path(__file__).parent / "bin" / name
    if not program.exists():
        sys.exit("kernpick: this package was built with KERNPICK_BUILD_PROGRAM off")
    if sys.platform == "win32":  # where exec would return to the shell at once
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too
    os.execv(program, ["kernpick", *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""Builds the adapter for the installed PyTorch, once, and loads it."""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.resources import files
from pathlib import Path

import torch
from filelock import FileLock

PACKAGE = Path(str(files("kernpick")))
SOURCES = PACKAGE / "torch/src"
FOLDERS = [SOURCES, PACKAGE / "torch/include", PACKAGE / "include"]
TORCH = Path(torch.__file__).parent
# Each job reads all of ATen's headers, which takes a third of its time and a gigabyte.
MOST_JOBS = 4


def compile_flags() -> list[str]:
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"
    headers = ["-isystem", str(TORCH / "include"), *(f"-I{folder}" for folder in FOLDERS)]
    code = ["-std=c++20", "-O1", "-fPIC", "-fvisibility=hidden", "-DNDEBUG"]
    return [*code, abi, "-DCL_TARGET_OPENCL_VERSION=120", *headers]


def find_compiler() -> list[str]:
    """With the flags that CXXFLAGS adds."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if not shutil.which(compiler[0]):
        raise ImportError(
            f"kernpick.torch is compiled once for your PyTorch, and there is no {compiler[0]}."
            " Install a C++20 compiler, such as Debian's g++, or name one in CXX."
        )
    return compiler + shlex.split(os.environ.get("CXXFLAGS", ""))


def run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise ImportError(
            f"kernpick.torch does not build for PyTorch {torch.__version__}:\n"
            f"{shlex.join(command)}\n{done.stderr[:4000]}"
        )


def show_progress(done: int, steps: int) -> None:
    line = (
        f"kernpick: building for PyTorch {torch.__version__}, which is needed once [{done}/{steps}]"
    )
    print("\r" + line, end="\n" if done == steps else "", file=sys.stderr, flush=True)


def build(adapter: Path) -> None:
    compiler, names = find_compiler(), sorted(each.name for each in SOURCES.glob("*.cpp"))
    jobs = min(os.cpu_count() or 1, MOST_JOBS)
    with (
        tempfile.TemporaryDirectory(dir=adapter.parent) as folder,
        ThreadPoolExecutor(jobs) as pool,
    ):
        parts = [Path(folder, f"{job}.cpp") for job in range(jobs)]
        for job, part in enumerate(parts):
            part.write_text("".join(f'#include "{name}"\n' for name in names[job::jobs]))
        command = [*compiler, *compile_flags(), "-c"]
        show_progress(0, jobs + 1)
        compiling = [pool.submit(run, [*command, str(part), "-o", f"{part}.o"]) for part in parts]
        for done, each in enumerate(as_completed(compiling), 1):
            each.result()
            show_progress(done, jobs + 1)
        linked = Path(folder, adapter.name)
        libraries = ["-L", str(TORCH / "lib"), "-ltorch_cpu", "-lc10"]
        run([*compiler, "-shared", *(f"{part}.o" for part in parts), *libraries, "-o", str(linked)])
        linked.replace(adapter)
    show_progress(jobs + 1, jobs + 1)


def adapter_path() -> Path:
    """It is named after all that goes into it."""
    digest = hashlib.sha256(f"{torch.__version__} {torch.version.git_version}".encode())
    for folder in FOLDERS:
        for file in sorted(folder.rglob("*.*")):
            digest.update(file.read_bytes())
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("TORCH_EXTENSIONS_DIR") or caches / "torch_extensions")
    return folder / "kernpick" / f"{digest.hexdigest()[:24]}.so"


def load_adapter() -> None:
    if sys.platform != "linux":
        raise ImportError("kernpick.torch runs only on Linux")
    adapter = adapter_path()
    if not adapter.exists():
        adapter.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(adapter.with_suffix(".lock")):
            if not adapter.exists():
                build(adapter)
    # The adapter finds the library, and OpenCL, among the symbols that are loaded already.
    ctypes.CDLL(str(PACKAGE / "libkernpick.so"), ctypes.RTLD_GLOBAL)
    torch.ops.load_library(str(adapter))

"""Compiles OpenCL sources with Intel's or AMD's compiler, and fails on what would hurt on their
GPUs: an error, too much local memory, or registers that spill. For NVIDIA, Clang writes the PTX and
ptxas assembles it, which checks the instructions that our kernels spell out."""

import argparse
import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

LOCAL_MEMORY = 64 * 1024
DEVICES = {
    "intel": ["skl", "tgllp", "acm-g10"],
    "amd": ["gfx900", "gfx90a", "gfx1030"],
    "nvidia": ["sm_80", "sm_89", "sm_90a", "sm_100", "sm_120"],
}
NVIDIA_LOCAL_MEMORY = {"sm_90a": 227 * 1024}  # and 99 KiB on the least of the others


def run(*command: str | Path, folder: str | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    output = (done.stdout + done.stderr).decode(errors="replace")
    # ocloc goes on to report success after some of its errors.
    if done.returncode != 0 or "INVALID opcode" in output:
        raise ValueError(f"does not compile: {output[:1000]}")
    return output


def largest(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)


def for_intel(source: Path, device: str) -> tuple[int, int]:
    """The most bytes of local memory that a kernel takes, and the most that it spills."""
    with tempfile.TemporaryDirectory() as folder:
        options = "-options", "-cl-std=CL1.2 -w", "--format", "zebin"
        log = run("ocloc", "compile", "-file", source, "-device", device, *options, folder=folder)
        info = run("readelf", "-p", ".ze_info", next(Path(folder).glob("*.bin")))
    if "simd_size" not in info:
        raise ValueError("the binary describes no kernel")
    return largest(r"slm_size: *(\d+)", info), 32 * largest(r"spilled around (\d+)", log)


def for_amd(source: Path, device: str) -> tuple[int, int]:
    libraries = next(Path("/usr/lib").glob("*/amdgcn/bitcode"))
    target = "--target=amdgcn-amd-amdhsa", f"-mcpu={device}", f"--rocm-device-lib-path={libraries}"
    assembly = run(
        "clang-15", "-x", "cl", "-cl-std=CL1.2", "-w", "-O3", *target, "-S", "-o-", source
    )
    if ".vgpr_spill_count" not in assembly:
        raise ValueError("the assembly describes no kernel")
    local = largest(r"\.group_segment_fixed_size: *(\d+)", assembly)
    return local, 4 * largest(r"\.vgpr_spill_count: *(\d+)", assembly)


@functools.cache
def ptx_of(source: Path) -> str:
    library = "-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"
    lacking_in_libclc = "-Dget_work_dim()=1"
    target = "--target=nvptx64--nvidiacl", "-march=sm_80", "-DNVIDIA_AMPERE", lacking_in_libclc
    language = "-x", "cl", "-cl-std=CL1.2", "-w", "-O2"
    return run("clang-15", *language, *target, *library, "-S", "-o-", source)


def assemble_for_nvidia(source: Path, device: str) -> None:
    ptx = ptx_of(source)
    if "//@ " in ptx and device != "sm_90a":
        return
    ptx = re.sub(r"\.version .*", ".version 8.8", ptx.replace("//@ ", ""))
    ptx = ptx.replace(".target sm_80", f".target {device}")
    # The driver allows larger arrays than ptxas alone does.
    local = largest(r"\.shared .*\[(\d+)", ptx)
    if local > NVIDIA_LOCAL_MEMORY.get(device, 99 * 1024):
        raise ValueError(f"takes {local} bytes of local memory")
    with tempfile.TemporaryDirectory() as folder:
        ptx = re.sub(r"(\.shared .*\[)\d+", r"\g<1>1024", ptx)
        Path(folder, "program.ptx").write_text(ptx, encoding="utf-8")
        run("ptxas", "-O0", "-arch", device, "program.ptx", folder=folder)


def fault_of(source: Path, device: str) -> str | None:
    try:
        if device in DEVICES["nvidia"]:
            assemble_for_nvidia(source, device)
            return None
        local, spilled = (for_intel if device in DEVICES["intel"] else for_amd)(
            source.resolve(), device
        )
    except ValueError as error:
        return str(error)
    if local > LOCAL_MEMORY:
        return f"takes {local} bytes of local memory"
    return f"spills {spilled} bytes" if spilled else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=DEVICES)
    parser.add_argument("sources", type=Path, nargs="+")
    flags = parser.parse_args()
    jobs = list(product(flags.sources, DEVICES[flags.vendor]))
    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for (source, device), fault in zip(
            jobs, pool.map(lambda job: fault_of(*job), jobs), strict=True
        ):
            if fault:
                failed += 1
                print(f"{source} for {device} {fault}", flush=True)
    print(f"{len(jobs) - failed} of {len(jobs)} builds are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

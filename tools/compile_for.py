"""Compiles OpenCL sources with Intel's or AMD's compiler, and fails on what would hurt on their
GPUs: an error, too much local memory, any private memory, or a main loop that falls short. It
prints what each main loop is made of. For NVIDIA, Clang writes the PTX and ptxas assembles it,
which checks the instructions that our kernels spell out."""

import argparse
import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from assembly import Loop, amd_main_loop, intel_main_loop

LOCAL_MEMORY = 64 * 1024
NVIDIA_LOCAL_MEMORY = {"sm_90a": 227 * 1024}  # and 99 KiB on the least of the others
HAVE_16_LANES = {"pvc", "bmg", "lnl"}  # and get an option from the library for that

LEAST_AMD_CEILING = 0.85  # in tiles of 128 x 128 or more
MOST_OTHERS_TO_A_DPAS = 1.5  # with 2D reads


@dataclass(frozen=True)
class Build:
    local_bytes: int = 0
    private_bytes: int = 0
    loop: Loop | None = None


def run(*command: str | Path, folder: str | None = None, **variables: str) -> str:
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, check=False
    )
    output = (done.stdout + done.stderr).decode(errors="replace")
    # ocloc goes on to report success after some of its errors.
    if done.returncode != 0 or "INVALID opcode" in output:
        raise ValueError(f"does not compile: {output[:1000]}")
    return output


def largest(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)


@functools.cache
def parameters_of(source: Path) -> dict[str, str]:
    head = re.match(r"(#define .*\n)*", source.read_text(encoding="utf-8"))
    return dict(re.findall(r"#define (\w+) (.*)", head[0] if head else ""))


def is_main_loop(source: Path) -> bool:
    parameters = parameters_of(source)
    return bool(parameters.keys() & {"TILE_K", "SUBGROUPS", "WAVE_M"})


def for_intel(source: Path, device: str) -> Build:
    # A driver would define these, and Debian 12's ocloc does not.
    options = "-cl-std=CL1.2 -w -Dcl_intel_subgroup_matrix_multiply_accumulate"
    options += " -Dcl_intel_subgroup_local_block_io"
    if device in HAVE_16_LANES:
        options += " -DINTEL_16_LANES"
    if parameters_of(source).get("LARGE_REGISTER_FILE") == "1":
        options += " -cl-intel-256-GRF-per-thread"
    with tempfile.TemporaryDirectory() as folder:
        dump = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": f"{folder}/dump"}
        arguments = "-file", source, "-device", device, "-options", options, "--format", "zebin"
        run("ocloc", "compile", *arguments, folder=folder, **dump if is_main_loop(source) else {})
        info = run("readelf", "-p", ".ze_info", next(Path(folder).glob("*.bin")))
        # After a spill the compiler tries again, and keeps the later result.
        listings = sorted(Path(folder).glob("dump/*.asm"), key=lambda each: each.stat().st_mtime_ns)
        loops = [intel_main_loop(each.read_text(encoding="utf-8"), device) for each in listings]
    if "simd_size" not in info:
        raise ValueError("the binary describes no kernel")
    return Build(
        largest(r"slm_size: *(\d+)", info),
        largest(r"usage: *\w+_space\S*\s+size: *(\d+)", info),
        next(filter(None, reversed(loops)), None),
    )


def for_amd(source: Path, device: str) -> Build:
    """ROCM_DEVICE_LIB_PATH names the folder of ROCm's device libraries."""
    libraries = f"--rocm-device-lib-path={os.environ['ROCM_DEVICE_LIB_PATH']}"
    target = "--target=amdgcn-amd-amdhsa", f"-mcpu={device}", libraries
    assembly = run(
        "clang-19", "-x", "cl", "-cl-std=CL1.2", "-w", "-O3", *target, "-S", "-o-", source
    )
    if ".vgpr_spill_count" not in assembly:
        raise ValueError("the assembly describes no kernel")
    # The compiler may set private memory aside, and then find no use for it.
    is_used = re.search(r"^\t(scratch|buffer)_(load|store)", assembly, flags=re.MULTILINE)
    return Build(
        largest(r"\.group_segment_fixed_size: *(\d+)", assembly),
        largest(r"\.private_segment_fixed_size: *(\d+)", assembly) if is_used else 0,
        amd_main_loop(assembly, device) if is_main_loop(source) else None,
    )


@functools.cache
def ptx_of(source: Path) -> str:
    library = "-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"
    lacking_in_libclc = "-Dget_work_dim()=1", "-Dnative_exp2=exp2"
    target = "--target=nvptx64--nvidiacl", "-march=sm_80", "-DNVIDIA_AMPERE", *lacking_in_libclc
    language = "-x", "cl", "-cl-std=CL1.2", "-w", "-O2"
    return run("clang-15", *language, *target, *library, "-S", "-o-", source)


def for_nvidia(source: Path, device: str) -> Build:
    ptx = ptx_of(source)
    if "//@ " in ptx and device != "sm_90a":
        return Build()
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
    return Build()


def build(source: Path, device: str) -> Build | str:
    """Or the compiler's complaint."""
    compiler = {"sm_": for_nvidia, "gfx": for_amd}.get(device[:3], for_intel)
    try:
        return compiler(source.resolve(), device)
    except ValueError as error:
        return str(error)


def shortfall_of(loop: Loop, source: Path, device: str) -> str | None:
    parameters = parameters_of(source)
    is_full_tile = min(int(parameters["BLOCKS_M"]), int(parameters["BLOCKS_N"])) >= 2
    if device.startswith("gfx") and is_full_tile and loop.ceiling < LEAST_AMD_CEILING:
        return f"allows only {loop.ceiling:.0%} of the matrix units' peak"
    others = 1 / loop.share_of_work - 1
    # On PVC the compiler adds four instructions to each 2D read, to work round the hardware.
    if "dpas_2d" in source.name and device != "pvc" and others > MOST_OTHERS_TO_A_DPAS:
        return f"has {others:.2f} other instructions to a dpas"
    return None


def fault_of(built: Build | str, source: Path, device: str) -> str | None:
    if isinstance(built, str):
        return built
    if built.local_bytes > LOCAL_MEMORY:
        return f"takes {built.local_bytes} bytes of local memory"
    is_matrix_loop = "WAVE_M" in parameters_of(source)
    if is_matrix_loop and not (built.loop and built.loop.counts["matrix"]):
        return "has no matrix instruction in its main loop"
    if built.private_bytes:
        return f"takes {built.private_bytes} bytes of private memory, for spills or an array"
    return shortfall_of(built.loop, source, device) if is_matrix_loop and built.loop else None


def description_of(source: Path) -> str:
    shown = r"FLOAT16|BFLOAT16|[AB]_(ALONG|WIDTH).*|(BLOCKS|WAVE|TILE|ITEM)_[MNK]"
    words = [f"{k}={v}" for k, v in parameters_of(source).items() if re.fullmatch(shown, k)]
    return " ".join([source.name, *words])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", help="as the compilers name them: acm-g10,gfx1100,sm_80")
    parser.add_argument("sources", type=Path, nargs="+")
    flags = parser.parse_args()
    jobs = list(product(flags.sources, flags.devices.split(",")))
    faults, shares = [], []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = pool.map(lambda job: build(*job), jobs)
        for (source, device), built in zip(jobs, builds, strict=True):
            if fault := fault_of(built, source, device):
                faults.append(f"{description_of(source)} for {device} {fault}")
            if isinstance(built, Build) and built.loop:
                print(f"{device} {description_of(source)}: {built.loop}", flush=True)
                shares += [] if built.loop.counts["matrix"] else [built.loop.share_of_work]
    print(*faults, f"{len(jobs) - len(faults)} of {len(jobs)} builds are clean", sep="\n")
    if shares:
        print(f"The best float32 loop is {max(shares):.0%} multiply-adds")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

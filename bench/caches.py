"""Runs a benchmark's program on caches of its own, the driver's included."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


def environment_for(caches: Path) -> dict[str, str]:
    """Runs that name the same `caches` share them, and a new folder is cold."""
    # A driver's cache is emptied and not switched off, so that a second start finds it warm.
    switches = ("CUDA_CACHE_DISABLE", "POCL_KERNEL_CACHE")
    environment = {name: value for name, value in os.environ.items() if name not in switches}
    for name in ("KERNPICK_CACHE", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME"):
        (caches / name).mkdir(parents=True, exist_ok=True)
        environment[name] = str(caches / name)
    return environment


def json_from(command: list[str], caches: Path, given: object = None) -> Any:
    text, environment = json.dumps(given).encode(), environment_for(caches)
    run = subprocess.run(command, env=environment, input=text, stdout=subprocess.PIPE, check=False)
    if run.returncode != 0:
        raise ValueError(f"{command[0]} stopped with status {run.returncode}")
    return json.loads(run.stdout)

"""The Python package on Windows."""

import json
import subprocess
import sys

import kernpick


def test_the_dll_and_the_program_find_one_cache_under_localappdata(tmp_path, monkeypatch):
    data = tmp_path / "Jürgen 王"
    monkeypatch.setenv("LOCALAPPDATA", str(data))
    monkeypatch.delenv("KERNPICK_CACHE", raising=False)
    kernpick.Operation(kernpick.Context(zero_time=1000), "forward sgd size=9").prepare()

    command = [sys.executable, "-m", "kernpick", "cache", "list", "--json"]
    listed = json.loads(subprocess.check_output(command))
    assert listed["folder"] == str(data / "kernpick")
    assert len(listed["picks"]) == 1


def test_the_programs_exit_status_is_passed_on():
    assert subprocess.call([sys.executable, "-m", "kernpick", "--no-such-flag"]) == 2

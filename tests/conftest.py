"""Fixtures for the tests that run the built program."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Program:
    """`voxphys("info", path)` gives the JSON result, and `voxphys.fails(...)` the message."""

    def __init__(self, path, launcher=()):
        self.path = path
        self.launcher = launcher

    def on_ranks(self, count):
        """The program under mpirun."""
        if not shutil.which("mpirun") or not self.path.with_name("libvoxphys_mpi.so").exists():
            pytest.skip("needs mpirun and the MPI plugin")
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        # Open MPI leaks at exit, from modules that it has unloaded by then.
        return Program(self.path, ["env", "LSAN_OPTIONS=detect_leaks=0", *mpirun, "-n", count])

    def command(self, *words):
        return [str(word) for word in (*self.launcher, self.path, *words)]

    def run(self, *words, **options):
        """The finished process, whatever its exit code. Options go to `subprocess.run`."""
        if "preexec_fn" in options and "VOXPHYS_SANITIZED" in os.environ:
            pytest.skip("the sanitizers need more than the test's limits allow")
        options = {"capture_output": True, "errors": "replace", "timeout": 600, **options}
        return subprocess.run(self.command(*words), check=False, **options)

    def __call__(self, *words, **options):
        process = self.run(*words, "--json", **options)
        assert process.returncode == 0, process.stderr
        return json.loads(process.stdout)

    def fails(self, *words, code=2, **options):
        process = self.run(*words, "--json", **options)
        assert process.returncode == code, process.stdout + process.stderr
        assert process.stdout == ""
        return process.stderr


@pytest.fixture(scope="session")
def voxphys():
    path = Path(os.environ.get("VOXPHYS", ROOT / "build" / "voxphys")).resolve()
    assert path.is_file(), f"{path} does not exist: build it, or set VOXPHYS"
    return Program(path)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("VOXPHYS_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip(f"the real scans are not in {folder}; VOXPHYS_DATA names another folder")
    return folder

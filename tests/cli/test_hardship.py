"""Every command keeps an earlier result whole when the disk or the memory runs out."""

import resource

import pytest
from workloads import WORKLOADS


def limited(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_failed_run_loses_nothing(voxphys, tmp_path, name):
    job = WORKLOADS[name](tmp_path, 0.03)
    inputs = [path.read_bytes() for path in job.inputs]
    out = tmp_path / "out"
    out.mkdir()
    words = [*job.words(out), "--overwrite", "--threads", 1]
    voxphys(*words)
    earlier = contents(out)
    assert earlier

    assert "File too large" in voxphys.fails(*words, **limited(resource.RLIMIT_FSIZE, 100))
    assert contents(out) == earlier

    short = voxphys.run(*words, **limited(resource.RLIMIT_AS, 30 << 20))
    assert short.returncode in (0, 4), short.stderr
    assert short.returncode == 0 or contents(out) == earlier
    assert job.command == "parosol" or [path.read_bytes() for path in job.inputs] == inputs

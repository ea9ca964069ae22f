"""bench and model as functions."""

import numpy as np
import pytest

import voxphys as vp


def test_a_machine_file_from_bench_serves_the_model(tmp_path):
    measured = vp.bench("fft", size=[1000, 4096], precision="double", quick=True, out=tmp_path)
    assert [trial["size"] for trial in measured.trials] == [1000, 4096]
    predicted = vp.model("fft", size=4096, machine=tmp_path / "machine.toml")
    assert predicted.gflops == pytest.approx(measured.predicted_gflops, rel=1e-4)
    assert "Roofline" in predicted.report.title()


def test_a_job_on_an_array():
    assert vp.model("bone", scan=np.ones((3, 4, 5), "uint8"), machine="cell").size == 60


def test_only_bench_has_a_default_kernel():
    with pytest.raises(vp.InputError, match="needs `kernel`"):
        vp.model(machine="cell")
    with pytest.raises(vp.InputError, match="`size` needs a kernel"):
        vp.bench(size=10)

"""A result of plasticity gives its outputs without solving or reading its input again."""

import numpy as np
import pytest

import voxphys

TEST = {"voxel_size": 0.1, "modulus": 1000, "yield_stress": 5, "test": "uniaxial", "threads": 1}


def test_a_result_saves_what_out_would_have(tmp_path):
    block = np.ones((4, 3, 3), "uint8")
    options = TEST | {"fields": ["plastic-strain", "stress", "displacement"]}
    voxphys.plasticity(block, **options, out=tmp_path / "direct")
    stages = []
    result = voxphys.plasticity(block, **options, progress=lambda stage, _: stages.append(stage))
    assert {"solving", "loading"} <= set(stages)
    block[:] = 0
    stages.clear()

    assert result.fields["plastic_strain"] == pytest.approx(np.full(block.shape, 0.005), rel=1e-2)
    assert "Load curve" in str(result.report)
    result.save(tmp_path / "later")
    assert not {"solving", "loading"} & set(stages)
    names = {file.name for file in (tmp_path / "direct").iterdir()}
    assert {file.name for file in (tmp_path / "later").iterdir()} == names
    assert {"curve.csv", "stress_zz.nii.gz", "plastic_strain.png"} <= names
    for name in names - {"result.json", "report.html"}:
        assert (tmp_path / "later" / name).read_bytes() == (tmp_path / "direct" / name).read_bytes()

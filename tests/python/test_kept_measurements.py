"""The results of bench and model give their files from what they kept."""

import voxphys


def test_a_benchmark_is_saved_without_measuring_again(tmp_path):
    result = voxphys.bench("fft", size=64, quick=True, precision="single", device="cpu")
    stages = []
    for name in ("one", "other"):
        result.save(tmp_path / name, progress=lambda stage, _: stages.append(stage))
    assert not {"ceilings", "calibrating", "kernels"} & set(stages)
    machine = tmp_path / "one" / "machine.toml"
    assert machine.read_text() == (tmp_path / "other" / "machine.toml").read_text()
    assert "machine.toml" in result.report

    options = {"machine": machine, "precision": "single"}
    voxphys.model("fft", out=tmp_path / "written", **options)
    predicted = voxphys.model("fft", **options)
    machine.unlink()
    predicted.save(tmp_path / "saved")
    saved, written = (tmp_path / name / "roofline.png" for name in ("saved", "written"))
    assert saved.read_bytes() == written.read_bytes()

"""Options with units, and the limits of nesting and of work."""

import numpy as np
import pytest
from pytest import approx
from scans import save
from vessels import save_stl, tube

BODY = ["--material", "label=1 k = 5 mW/(cm K) rho=1g/cm3 c=1kJ/kg/K", "--initial", "310.15K"]


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    return save(tmp_path_factory.mktemp("scan") / "scan.mha", np.ones((2, 2, 2), "uint8"))


def test_flags_and_case_files_take_units(voxphys, scan, tmp_path):
    plain = voxphys("bone", scan, "--modulus", 8748, "--voxel-size", "0.0607,0.0607,0.1")
    sides = "60.7um,60.7µm,0.1mm"
    typed = voxphys("bone", scan, "--modulus", "8.748GPa", "--voxel-size", sides, "--strain", "1%")
    (tmp_path / "case.toml").write_text(
        f'command = "bone"\nscan = "{scan}"\n'
        f'modulus = "8.748 GPa"\nvoxel_size = {sides.split(",")}',
        "utf-8",
    )
    for result in (typed, voxphys("run", tmp_path / "case.toml")):
        assert result["options"]["modulus"] == 8748
        assert result["stiffness_N_per_mm"] == approx(plain["stiffness_N_per_mm"], 1e-6)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--modulus", "5mm"], "--modulus 5mm: 'mm' is the unit of another quantity"),
        (["--modulus", "5GPx"], "no known unit"),
        (["--modulus", 8.748, "GPa"], "8.748GPa without a space"),
        (["--modulus", 5, "--voxel-size", "60,60,70um"], "a unit to each"),
        (["--modulus", 5, "--threshold", "+-5"], "--threshold must be a number"),
    ],
)
def test_wrong_units_are_refused(voxphys, scan, words, cause):
    assert cause in voxphys.fails("bone", scan, *words)


def test_the_texts_of_heat_take_units(voxphys, scan):
    sources = ["--source", "power=8 mW off=500ms", "--source", "power=0:0;1000ms:8mW"]
    result = voxphys("heat", scan, "--voxel-size", "1mm", *BODY, "--duration", "1000ms", *sources)
    assert [each["heat_J"] for each in result["sources"]] == approx([0.004, 0.004])
    # 8 mJ warm 8 mg by 1 K.
    assert result["mean_temperature"] == approx(38, 1e-6)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--source", "power=5J"], "the unit of another quantity"),
        (["--source", "power=0:5;1:8mW"], "a unit to all"),
        (["--boundary", "face=z+ temperature=0:0;1e-9:9 period=1e-9"], "may repeat at most"),
        (["--source", "power=1", "--time-step", "1ns"], "at most"),
    ],
)
def test_heat_refuses_wrong_units_and_endless_work(voxphys, scan, words, cause):
    assert cause in voxphys.fails("heat", scan, *BODY, "--duration", 1, *words)


def test_flow_takes_units_and_refuses_endless_work(voxphys, tmp_path):
    triangles = tube(1, 3, sides=12)
    rest = ["--units", "mm", "--inlet", 1, "--inflow", "6mL/min"]
    words = ["flow", save_stl(tmp_path / "mm.stl", triangles), *rest, "--cell-size", "400um"]
    assert voxphys(*words, "--steps", 1)["options"]["inflow"] == "0.1"
    assert "Leave --time-step out" in voxphys.fails(*words, "--time-step", 1e-12)
    in_metres = save_stl(tmp_path / "m.stl", np.asarray(triangles) / 1000)
    assert "--units m" in voxphys.fails("flow", in_metres, *rest)


@pytest.mark.parametrize(
    "text",
    [
        "a." * 100_000 + "a = 1",
        '"a,=".' * 100_000 + "a = 1",
        "[" + "a." * 100_000 + "a]",
        ("a." * 200 + "a = {") * 250 + "}" * 250,
    ],
    ids=["keys", "quoted keys", "header", "tables"],
)
def test_deep_toml_is_refused(voxphys, scan, tmp_path, text):
    path = tmp_path / "deep.toml"
    path.write_text(text)
    for words in (["run"], ["bone", scan, "--materials"], ["model", "gemm", "--machine"]):
        assert "nested too deeply" in voxphys.fails(*words, path)

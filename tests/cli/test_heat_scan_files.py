"""What heat on a scan reads, writes and refuses."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from scans import load, save
from test_heat_scan import BLOOD, TISSUE, block, each, probed
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

HEATED = ["--duration", 20, "--source", "label=2 power=0.05"]
HEADINGS = "label,conductivity,density,specific_heat"


@pytest.fixture
def scan(tmp_path):
    labels = np.zeros((5, 6, 9), "uint8")
    labels[1:, :, 2:] = 1
    labels[2:4, 2:4, 3:5] = 2
    labels[4, 5, 8] = 0
    return save(
        tmp_path / "in.mha", labels, (1, 2, 3), (10, 20, 30), [(0, 1, 0), (-1, 0, 0), (0, 0, 1)]
    )


def test_series_history_and_report(voxphys, tmp_path, scan):
    command = [
        "heat",
        scan,
        *TISSUE,
        *HEATED,
        "--initial",
        37,
        "--probe",
        "3.5,5,7.5",
        "--frames",
        4,
    ]
    out = tmp_path / "out"
    result = voxphys(*command, "--out", out)
    assert voxphys(*command)["history"] == result["history"]
    frames = ElementTree.parse(out / "temperature.pvd").findall(".//DataSet")
    assert [float(frame.get("timestep")) for frame in frames] == approx([0, 5, 10, 15, 20])
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(out / frames[-1].get("file")))
    reader.Update()
    image = reader.GetOutput()
    values = vtk_to_numpy(image.GetCellData().GetArray("temperature")).reshape(4, 6, 7)
    assert np.array_equal(np.nan_to_num(values), load(out / "temperature.nii.gz")[1:, :, 2:])
    assert [image.IsCellVisible(cell) for cell in (0, values.size - 1)] == [1, 0]
    assert image.GetPoint(0) == approx((11, 21.5, 31.5))
    with (out / "history.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (float(rows[0]["probe 1"]), float(rows[-1]["time_s"])) == (37, 20)
    assert float(rows[-1]["probe 1"]) == approx(values[1, 2, 1])
    assert {"report.html", "dose_cut.png", "probes.png", "slice_z.png"} <= set(result["files"])
    assert "Lesion volume" in voxphys.run(*command).stdout


def test_one_point_in_all_coordinates(voxphys, scan):
    found = []
    for name, point in {
        "box": (3.5, 5, 7.5),
        "voxel": (3, 2, 2),
        "lps": (6, 23, 36),
        "ras": (-6, -23, 36),
    }.items():
        result = voxphys(
            "heat", scan, *TISSUE, "--boundary", "face=z+ temperature=0", "--coordinates", name,
            "--probe={},{},{}".format(*point),
            "--source", "power=0.01 x={} y={} z={} sigma=1".format(*point),
        )  # fmt: skip
        found.append(probed(result)[0])
    assert found[0] > 0.5 * result["max_temperature"]
    assert found == approx([found[0]] * 4)


TABLES = {
    "plain.csv": f"{HEADINGS},perfusion,metabolism\n1,0.5,1200,3600,0.01,2400\n2,0.2,1190,1450,,\n",
    "sheet.CSV": "\ufeffIT'IS\r\n\r\nLabel;Tissue;Thermal Conductivity (W/m/°C);Density (g/cm³);"
    "Heat Capacity (kJ/kg/°C);Heat Transfer Rate (ml/min/kg);Heat Generation Rate (W/kg);Source\r\n"
    "1;<b>liver;0,5;1,2;3,6;500;2;a book\r\n\r\n2;cement;0,2;1,19;1,45;0;-\r\n9;unused;1;1;1\r\n",
    "table.toml": "[1]\nk = 0.5\ndensity_kg_per_m3 = 1200\ncp = 3600\nperfusion_per_min = 0.6\n"
    "metabolism = 2400\n[cement]\nlabel = 2\nconductivity = 0.2\n"
    "rho = 1190\nspecific_heat = 1450\n",
}


def test_tables_as_users_save_them(voxphys, tmp_path, scan):
    found = []
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text, "utf-8", newline="")
        result = voxphys(
            "heat", scan, "--materials", tmp_path / name, *BLOOD, *HEATED, "--initial", 30
        )
        found.append(result["mean_temperature"])
    assert result["materials"][0]["perfusion_per_s"] == approx(0.01)
    assert found == approx([found[0]] * 3, rel=1e-7)


def test_a_threshold_and_a_mask(voxphys, tmp_path):
    """The masked core has the conductivity of its own cross-section."""
    grey = np.broadcast_to(np.arange(12, dtype="float32") / 10, (4, 6, 12))
    core = np.zeros(grey.shape, "uint8")
    core[:, 1:5, 2:10] = 1
    result = voxphys(
        "heat", save(tmp_path / "grey.mha", grey), "--threshold", 0.75, "--effective", "z",
        "--mask", save(tmp_path / "core.mha", core),
        *each("--material", "label=0 k=1", "label=1 k=5"),
    )  # fmt: skip
    assert result["effective_conductivity_W_per_m_K"] == approx({"z": 2})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"{HEADINGS},perfusoin\n1,1,1,1,0.1\n", "'perfusoin' names no known property"),
        (f"{HEADINGS},perfusion (l/h)\n1,1,1,1,0.1\n", "names no known property and unit"),
        (f"{HEADINGS},perfusion\n1,1,1,1,860\n", "row 2: the perfusion must lie between"),
        (f"{HEADINGS}\n1,1,1,1\n", "no material for the label 2"),
        (f"{HEADINGS}\n1,1,1,1\n2,-1,1,1\n", "row 3: the conductivity"),
        (f"{HEADINGS}\n1,1,1,1\n1,1,1,1\n", "stands twice"),
        (f"{HEADINGS}\n1,1,1,1\n2,1\n", "specific heat for the label 2"),
        (f"{HEADINGS}\n1,0,5,1000,3600\n", "decimal comma"),
        ("label,modulus\n1,1\n", "no row has the headings"),
    ],
)
def test_bad_tables(voxphys, tmp_path, scan, table, message):
    (tmp_path / "table.csv").write_text(table)
    assert message in voxphys.fails(
        "heat", scan, "--materials", tmp_path / "table.csv", *HEATED, "--initial", 0
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "nothing sets a steady temperature"),
        (["--duration", 1], "needs --initial"),
        (["--time-step", 1], "needs --duration"),
        (["--perfusion", 0.01], "--blood-temperature"),
        (["--material", "label=1 k=1"], "do not go with materials by label"),
        (["--effective", "x", "--probe", "0,0,0"], "does not go with --effective"),
        (["--boundary", "face=z+, temperature=1"], "not commas"),
        (["--boundary", "face=z+,temperature=1"], "not commas"),
        (["--material", "label=1 k=1 name=liver,perfusion=0.01"], "not commas"),
        (["--source", "power=1 label=1,2"], "label= needs a number"),
        (["--boundary", "face=z+ temprature=1"], "Did you mean temperature"),
        (["--boundary", "face=top temperature=1"], "face=top is none of"),
        (["--boundary", "face=z- temperature=1"], "touches no voxel"),
        (["--boundary", "face=z+ temperature=warm"], "is no number"),
        (["--boundary", "face=z+ temperature=-300"], "temperatures lie between"),
        (["--boundary", "face=z+ film=1"], "go together"),
        (["--boundary", "temperature=1"], "say where"),
        (["--boundary", "label=7 temperature=1"], "The scan has 0, 1, 2"),
        (["--boundary", "face=z+ temperature=0:1;5:2"], "needs --duration"),
        ([*HEATED, "--initial", 0, "--boundary", "face=z+ temperature=5 off=3"], "switched off"),
        ([*HEATED, "--initial", 0, "--source", "power=5:1;2:0"], "times of its course fall"),
        ([*HEATED, "--initial", 0, "--source", "power=1 off=5 period=2"], "period="),
        ([*HEATED, "--initial", 0, "--source", "power=1 x=1"], "needs a positive sigma"),
        ([*HEATED, "--initial", 0, "--source", "power=1 x=90 sigma=1"], "outside the scan"),
        ([*HEATED, "--initial", 0, "--source", "power=1 label=0"], "heats no voxel"),
        ([*HEATED, "--initial", 0, "--probe", "0.5,1,1"], "lies in no voxel"),
        ([*HEATED, "--initial", 0, "--time-step", 1e-9], "at most"),
    ],
)
def test_bad_options(voxphys, scan, words, message):
    assert message in voxphys.fails("heat", scan, *TISSUE, *words)


def test_no_guessed_material_and_no_unstable_steps(voxphys, tmp_path, scan):
    assert "give the material" in voxphys.fails("heat", scan, "--effective", "x")
    explicit = [*TISSUE, *HEATED, "--initial", 0, "--theta", 0, "--time-step", 5]
    assert "are unstable" in voxphys.fails("heat", scan, *explicit, code=3)
    short = ["--boundary", "face=x- temperature=1", "--source", "power=1", "--max-iterations", 1]
    assert "no convergence" in voxphys.fails(
        "heat", block(tmp_path, (30, 30, 30), 2), *TISSUE, *short, code=3
    )

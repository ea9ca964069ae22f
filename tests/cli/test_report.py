"""report.html and its pictures."""

import base64
import html
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import scans
from PIL import Image

PICTURES = {"test", "strain", "strain_cut", "histogram", "convergence"}
PICTURES |= {"slice_x", "slice_y", "slice_z"}
BONE = ["--modulus", 1000, "--threads", 1]

# Steps every slider to its end, and writes what the browser then shows into the title.
PROBE = """<script>addEventListener("load", () => {
  const stacks = [...document.querySelectorAll(".stacks figure")];
  const shown = stack => [...stack.querySelectorAll("img")].filter(img => img.offsetHeight > 0);
  for (const slider of document.querySelectorAll("input")) {
    slider.value = slider.max;
    slider.dispatchEvent(new Event("input"));
  }
  document.title = JSON.stringify({
    heading: document.querySelector("h1").textContent,
    tiles: [...document.querySelectorAll("dl div")].map(tile => tile.textContent),
    broken: [...document.images].filter(img => img.naturalWidth == 0).length,
    fetched: performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth - innerWidth,
    frames: stacks.map(stack => shown(stack).map(img => img.alt)),
    captions: stacks.map(stack => stack.querySelector("output").textContent),
    aspects: stacks.map(stack => shown(stack)[0].width / shown(stack)[0].height),
  });
})</script>"""


def notched():
    """A block with a notch and a hole, so that no turn or mirror maps it onto itself."""
    voxels = np.zeros((12, 10, 14), "uint8")
    voxels[:, 1:9, 2:13] = 127
    voxels[:, 1:4, 2:6] = 100
    voxels[3:6, 6:, 9:] = 0
    voxels[7:9, 2:4, 4:7] = 0
    voxels[5, 0, 0] = 127
    return voxels


@pytest.fixture
def scan(tmp_path):
    return scans.save(tmp_path / "block.mha", notched(), (0.1, 0.2, 0.15))


def page_of(folder):
    return (folder / "report.html").read_text()


def frames(folder):
    """The slices on the page as colour codes, by axis and index."""
    found = re.findall(r'<img alt="Slice (.) = (\d+)"[^>]*base64,([^"]*)"', page_of(folder))
    return {
        (axis, int(index)): np.array(Image.open(io.BytesIO(base64.b64decode(data))))
        for axis, index, data in found
    }


def pixels(path):
    return np.array(Image.open(path).convert("RGB")).astype(int)


def test_a_browser_shows_it_and_steps_through_the_slices(voxphys, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    name = "<b>Zoë & \"co'"
    voxels = np.ones((10, 4, 5), "uint8")
    scan = scans.save(tmp_path / f"{name}.mha", voxels, (0.2, 0.5, 0.1))
    voxphys("bone", scan, *BONE, "--test", "uniaxial", "--out", tmp_path / "out")
    alone = tmp_path / "alone.html"
    alone.write_text(page_of(tmp_path / "out") + PROBE)
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,900"]
    browser += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", alone.as_uri()]
    page = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=300).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", page)[1]))
    assert seen["heading"] == f"Bone mechanics: {name}"
    assert seen["tiles"] == [
        "Stiffness2000 N/mm",
        "Failure load14 N",
        "Apparent modulus1000 MPa",
    ]
    assert seen["broken"] == seen["fetched"] == 0
    assert seen["overflow"] <= 0
    assert seen["captions"] == ["Slice z = 9", "Slice y = 3", "Slice x = 4"]
    assert seen["frames"] == [[caption] for caption in seen["captions"]]
    assert seen["aspects"] == pytest.approx([1 / 2, 1, 2], rel=0.02)


def test_slices_show_the_written_field(voxphys, scan, tmp_path):
    voxphys("bone", scan, *BONE, "--fields", "effective-strain", "--out", tmp_path / "out")
    strain = scans.load(tmp_path / "out" / "effective_strain.nii.gz")
    shown = frames(tmp_path / "out")
    assert len(shown) == 12 + 8 + 11
    box = {"z": slice(0, 12), "y": slice(1, 9), "x": slice(2, 13)}
    values, codes = [], []
    for (axis, index), frame in shown.items():
        expected = strain[tuple({**box, axis: index}.values())][::-1]
        np.testing.assert_array_equal(frame > 0, expected > 0)
        values += expected[frame > 0].tolist()
        codes += frame[frame > 0].tolist()
    values, codes = np.array(values), np.array(codes)
    inside = codes < 96
    assert inside.mean() > 0.97
    line = np.polyfit(values[inside], codes[inside], 1)
    assert np.abs(np.polyval(line, values[inside]) - codes[inside]).max() < 0.8


def test_it_tells_what_was_dropped_and_the_labels(voxphys, scan, tmp_path):
    result = voxphys("bone", scan, *BONE, "--out", tmp_path / "out")
    page = page_of(tmp_path / "out")
    assert "Dropped before the test: 1 voxel (0.099% of all), among them 1 separate piece" in page
    assert "Modulus 1000 MPa, Poisson 0.3" in page
    assert [label["label"] for label in result["labels"]] == [100, 127]
    for label in result["labels"]:
        assert f"<td>{label['label']}</td><td>{label['elements']}</td>" in page


@pytest.mark.parametrize(
    ("options", "words", "held"),
    [
        (["--test", "axial", "--axis", "x"], "axial test along x", True),
        (["--test", "confined"], "cannot bulge", True),
        (["--test", "shear", "--force", 2], "moves sideways", True),
        (["--test", "symmetric-shear"], "sides are sheared", True),
        (["--test", "free-top"], "slides freely", True),
        (["--test", "bending"], "Rotational stiffness", False),
        (["--test", "torsion", "--angle", -2], "to -2 degrees", True),
        (["--support", "z=0 ux=0 uy=0 uz=0", "--load", "z=12 x=8: fx=1"], "z=12 x=8: fx=1", True),
    ],
)
def test_every_test_is_drawn_and_its_settings_repeat_it(
    voxphys, scan, tmp_path, options, words, held
):
    out = tmp_path / "out"
    result = voxphys("bone", scan.name, *BONE, *options, "--out", out, cwd=tmp_path)
    assert words in page_of(out)
    assert {path.stem for path in out.glob("*.png")} == PICTURES
    assert {*result["files"], "result.json"} == {path.name for path in out.iterdir()}
    drawn = pixels(out / "test.png")[:-140]
    assert (drawn == (43, 98, 168)).all(axis=2).any() == held
    arrows = (120, 52, 160) if result["test"] == "custom" else (190, 45, 45)
    assert (drawn == arrows).all(axis=2).sum() > 500
    assert (np.ptp(pixels(out / "strain.png")[:-140], axis=2) > 30).mean() > 0.1

    case = tmp_path / "case.toml"
    case.write_text(html.unescape(re.search("<pre>(.*)</pre>", page_of(out), re.DOTALL)[1]))
    again = voxphys("run", case)
    assert again["strain_energy_N_mm"] == result["strain_energy_N_mm"]


@pytest.mark.parametrize("shape", [(1, 1, 1), (64, 1, 1), (1, 40, 1), (2, 1, 2100)])
def test_slender_bodies(voxphys, tmp_path, shape):
    scan = scans.save(tmp_path / "rod.mha", np.ones(shape, "uint8"))
    voxphys("bone", scan, *BONE, "--test", "uniaxial", "--out", tmp_path / "out")
    assert all((frame > 0).all() for frame in frames(tmp_path / "out").values())
    assert ("blocks of 3 " in page_of(tmp_path / "out")) == (max(shape) > 2000)


def test_no_report_removes_an_earlier_one(voxphys, scan, tmp_path):
    out = tmp_path / "out"
    voxphys("bone", scan, *BONE, "--out", out)
    voxphys("bone", scan, *BONE, "--out", out, "--overwrite", "--no-report")
    assert {path.name for path in out.iterdir()} == {"result.json", "sed.nii.gz"}


def test_ranks_draw_the_same_slices(voxphys, tmp_path):
    scan = tmp_path / "bone.nii"
    voxphys("phantom", scan, "--size", "24,24,70", "--volume-fraction", 0.4)
    voxphys("bone", scan, *BONE, "--out", tmp_path / "one")
    voxphys.on_ranks(2)("bone", scan, *BONE, "--out", tmp_path / "two")
    one, two = frames(tmp_path / "one"), frames(tmp_path / "two")
    assert one.keys() == two.keys()
    assert np.mean([(one[key] == two[key]).mean() for key in one]) > 0.99


def test_the_radius(voxphys, shared_data, tmp_path):
    scan = shared_data / "bone" / "radius.AIM"
    voxphys("bone", scan, "--modulus", 1, "--tolerance", 0.1, "--fields", "none", "--out", tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 10e6
    assert "PRIVATE" not in page_of(tmp_path)

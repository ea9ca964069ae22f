"""Vessels and waveforms as users have them, and what `flow` refuses."""

import csv

import numpy as np
import pytest
import scans
import vessels
from hypothesis import given, settings
from hypothesis import strategies as st
from vessels import TILTED, read_vtu, save_stl, tube

BRIEF = ["--steps", 8, "--threads", 1]
PIPE = ["--units", "mm", "--inlet", 1, "--inflow", 0.1, "--cell-size", 0.2, *BRIEF]
UP = np.array([0, 0, 1.0])


@pytest.fixture(scope="module")
def pipe(tmp_path_factory):
    return save_stl(tmp_path_factory.mktemp("pipe") / "pipe.stl", tube(1, 4))


@pytest.fixture(scope="module")
def clean(voxphys, pipe):
    return voxphys("flow", pipe, *PIPE)


def listed(message):
    """Each opening's radius and centre, from the message that asks for the inlet."""
    rows = [line.replace(",", " ").split() for line in message.splitlines() if line[:2] == "  "]
    return np.array(rows[1:], float)[:, 1:]


def flipped(triangles):
    triangles[::3] = triangles[::3, ::-1]
    return triangles


def cracked(triangles):
    return triangles + np.random.default_rng(1).uniform(-2e-6, 2e-6, triangles.shape)


@pytest.mark.parametrize(
    "triangles",
    [
        tube(1, 4, capped=False),
        np.delete(tube(1, 4), 500, axis=0),
        tube(1, 4)[:, ::-1],
        flipped(tube(1, 4)),
        cracked(tube(1, 4)),
        np.concatenate([tube(1, 4), tube(1, 4)[100:200]]),
        tube(1, 4, rings=1),
    ],
    ids=["open", "leaking", "inside out", "flipped", "cracked", "repeated", "long triangles"],
)
def test_a_flawed_surface_has_the_same_lumen(voxphys, clean, triangles, tmp_path):
    result = voxphys("flow", save_stl(tmp_path / "a.stl", triangles), *PIPE)
    assert result["fluid_cells"] == clean["fluid_cells"]
    assert [each["radius_mm"] for each in result["openings"]] == pytest.approx([1, 1], rel=1e-3)


@pytest.mark.parametrize(
    "spell", [str, str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n")]
)
def test_text_gives_what_binary_does(voxphys, clean, spell, tmp_path):
    (tmp_path / "a").write_bytes(spell(vessels.stl_text(tube(1, 4))).encode())
    assert voxphys("flow", tmp_path / "a", *PIPE)["openings"] == clean["openings"]


def test_a_large_hole_is_refused_with_its_place(voxphys, tmp_path):
    triangles = tube(1, 8, UP, rings=40)
    holed = triangles[np.linalg.norm(triangles.mean(1) - [1, 0, 5], axis=1) > 0.7]
    message = voxphys.fails("flow", save_stl(tmp_path / "a.stl", holed), *PIPE)
    place = [float(each) for each in message.split("near (")[1].split(")")[0].split(",")]
    assert place == pytest.approx([1, 0, 5], abs=0.7)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    way=st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda way: np.hypot(way[0], way[2]) > 0.1),
    capped=st.booleans(),
    sides=st.integers(8, 60),
)
def test_openings_are_found_at_any_angle(voxphys, tmp_path_factory, way, capped, sides):
    axis = np.array(way) / np.linalg.norm(way)
    path = tmp_path_factory.mktemp("angle") / "a.stl"
    save_stl(path, tube(lambda along: 1 - along / 30, 6, axis, capped=capped, sides=sides))
    result = voxphys("flow", path, *PIPE)
    found = [[each["radius_mm"], *each["centre_mm"]] for each in result["openings"]]
    assert np.array(found) == pytest.approx(np.array([[1, 0, 0, 0], [0.8, *(6 * axis)]]), abs=5e-3)
    assert result["fluid_cells"] * 0.2**3 == pytest.approx(2 * np.pi * (1 + 0.8 + 0.64), rel=0.05)


def test_a_square_pipe_through_the_cells_centres_has_no_streaks(voxphys, tmp_path):
    """Some of these sizes put centres on its faces, and some between."""
    unit = np.round(tube(1 / np.pi**0.5, 1, UP, sides=4, rings=4), 6)
    for side, length in ((8, 24), (9, 24), (9, 25)):
        path = save_stl(tmp_path / "a.stl", 0.25 * unit * [side, side, length])
        result = voxphys("flow", path, *PIPE[:6], "--cell-size", 0.25, *BRIEF)
        assert result["fluid_cells"] == side * side * length


def test_the_files_overlay_the_users_surface(voxphys, clean, tmp_path):
    triangles = (tube(1, 4, capped=False) / 1000).astype("f4")
    words = ["flow", save_stl(tmp_path / "a.stl", triangles), "--units", "M", *PIPE[4:]]
    result = voxphys(
        *words, "--inlet", ",".join(map(str, 0.0041 * TILTED)), "--out", tmp_path / "out"
    )
    assert [each["role"] for each in result["openings"]] == ["outlet", "inlet"]
    assert result["fluid_cells"] == pytest.approx(clean["fluid_cells"], abs=3)
    points = read_vtu(tmp_path / "out" / "wall.vtu")["places"]
    assert set(map(tuple, points)) == set(map(tuple, triangles.reshape(-1, 3).astype(float)))
    along, away = vessels.in_tube(read_vtu(tmp_path / "out" / "flow_0000.vtu")["places"])
    assert along.min() > 0 and along.max() < 0.004 and 0.0009 < away.max() < 0.001001
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(text in page for text in ("Streamlines", "Wall shear stress", "split by area"))
    in_mm = voxphys(*words, "--inlet", ",".join(map(str, 4 * TILTED)))
    assert in_mm["openings"] == result["openings"] and "read in mm" in in_mm["notes"][0]


def test_without_an_inlet_the_openings_are_listed_and_drawn(voxphys, pipe, tmp_path):
    message = voxphys.fails("flow", pipe, "--units", "cm", "--out", tmp_path / "out")
    assert listed(message) == pytest.approx(
        np.array([[10, 0, 0, 0], [10, *(4 * TILTED)]]), abs=1e-4
    )
    assert (tmp_path / "out" / "numbered_openings.png").read_bytes().startswith(b"\x89PNG")
    result = voxphys("flow", pipe, *PIPE[:6], *BRIEF, "--out", tmp_path / "out", "--no-report")
    assert result["cell_size_mm"] == result["options"]["cell_size"] == 0.083


def test_the_default_cells_shrink_for_a_fast_flow(voxphys, pipe):
    words = ["flow", pipe, *PIPE[:4], "--inflow", 4, *BRIEF]
    result = voxphys(*words)
    assert result["cell_size_mm"] == pytest.approx((result["reynolds_number"] / 2) ** -0.5, 0.02)
    assert "coarse" not in str(result["notes"])
    assert "coarse" in str(voxphys(*words, "--cell-size", 0.083)["notes"])


def test_a_scans_rounded_ends_are_openings_and_specks_are_dropped(voxphys, tmp_path):
    points = 0.1 * np.indices((110, 60, 70)).reshape(3, -1).T[:, ::-1] - 1.5
    along = np.clip(points @ TILTED, 0, 9)
    mask = (np.linalg.norm(points - along[:, None] * TILTED, axis=1) < 1).reshape(110, 60, 70)
    mask[100:104, 2:6, 2:6] = True
    scan = scans.save(tmp_path / "a.mha", mask.astype("uint8"), [0.1] * 3)
    result = voxphys("flow", scan, *PIPE[2:])
    assert [each["radius_mm"] for each in result["openings"]] == pytest.approx([1, 1], rel=0.07)
    assert "cut flat: 2" in result["notes"][1]


def table(heading, *, time=1, flow=1, separator=",", rows=5):
    times, flows = [0, 0.2, 0.4, 0.6, 0.8], [0.1, 0.3, 0.2, 0.1, 0.1]
    lines = [f"{t * time:g}{separator}{q * flow:g}" for t, q in zip(times, flows, strict=True)]
    return "\n".join([heading, *lines[:rows], ""])


def run_waveform(run, pipe, path, text, *more):
    path.write_bytes(text.encode())
    return run("flow", pipe, *PIPE[:4], *PIPE[6:], "--inflow", path, *more)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("\ufeffCarotid, left\r\n\r\n" + table("T_S,Q_ML_S").replace("\n", "\r\n,\r\n"), []),
        (table("Time (ms);Flow [L/min]", time=1e3, flow=0.06, separator=";").replace(".", ","), []),
        (table('"time s"\t"Q (m³/s)"', flow=1e-6, separator="\t"), []),
        (table("# t,flow_mm^3_per_s", flow=1e3), []),
        (table("phase,cm3 s-1", time=1.25), ["--period", 0.8]),
        (table("t_s,Q_over_Qmean", flow=7), ["--mean-inflow", 0.175]),
        ("p_mmHg,flow_ml_s,time_s\n1,.1,5\n1,.3,5.2\n1,.2,5.4\n1,.1,5.6\n1,.1,5.8", []),
    ],
)
def test_a_waveform_as_users_save_it(voxphys, pipe, text, more, tmp_path):
    plain = run_waveform(voxphys, pipe, tmp_path / "a.csv", table("time_s,flow_mL_per_s"))
    result = run_waveform(voxphys, pipe, tmp_path / "b.csv", text, *more)
    assert plain["period_s"] == 0.8
    for key in ("period_s", "reynolds_number", "peak_reynolds_number", "time_step_s"):
        assert result[key] == pytest.approx(plain[key], rel=1e-6)


def test_a_waveform_that_does_not_repeat_its_start_lasts_a_row_longer(voxphys, pipe, tmp_path):
    result = run_waveform(voxphys, pipe, tmp_path / "a.csv", table("t_s,q_ml_s", rows=3))
    assert result["period_s"] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("t_s,Q_over_Qmean"), "--mean-inflow"),
        (table("time,flow_ml_s", time=1e3), "time_ms"),
        (table(""), "no row has the headings"),
        (table("t_s,q_ml_s", rows=2), "three rows"),
        (table("t_s,q_ml_s", flow=-1), "must be positive"),
        (table("t_s,q_ml_s") + "0.7,1\n", "row 7: its time"),
        (table("t_s,q_ml_s") + "0.9,nan\n", "row 7: 'nan'"),
        (table("t_s,q_ml_s").replace(".", ","), "3 cells under 2 headings"),
        (table("t_s,q1_ml_s,q2_ml_s"), "2 columns of flow"),
    ],
)
def test_a_bad_waveform_is_refused(voxphys, pipe, text, message, tmp_path):
    assert message in run_waveform(voxphys.fails, pipe, tmp_path / "a.csv", text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"--units": None}, "give --units"),
        ({"--units": "um"}, "Check --units"),
        ({"--inflow": None}, "give --inflow"),
        ({"--inflow": 0}, "must be positive"),
        ({"--inflow": "absent.csv"}, "absent.csv"),
        ({"--inlet": 3}, "there is no opening 3"),
        ({"--inlet": "0.8,0.6,1.7"}, "not near one opening"),
        ({"--inlet": "1,2"}, "a number, or a point"),
        ({"--closed": 2}, "no outlet"),
        ({"--closed": 1}, "both the inlet and closed"),
        ({"--cell-size": 0}, "must be positive"),
        ({"--cell-size": 2}, "only 0.5 cells"),
        ({"--shares": "1,2"}, "one number for each outlet"),
        ({"--shares": 1, "--pressures": 0}, "give one of"),
        ({"--windkessel": "1,-1,1"}, "must lie between 0"),
        ({"--windkessel": "0,1,0"}, "no resistance"),
        ({"--mean-inflow": 1}, "for a waveform"),
        ({"--carreau-yasuda": "1,1,1,1"}, "needs --rheology"),
        ({"--carreau-yasuda": "1,1,1,2", "--rheology": "carreau-yasuda"}, "four numbers"),
        ({"--threshold": 3}, "is for scans"),
        ({"--viscosity": -1}, "must be positive"),
        ({"--steps": 0}, "must be positive"),
    ],
)
def test_bad_options_are_refused(voxphys, pipe, changes, message):
    options = dict(zip(PIPE[::2], PIPE[1::2], strict=True)) | changes
    words = [word for pair in options.items() if pair[1] is not None for word in pair]
    assert message in voxphys.fails("flow", pipe, *words)


def test_bad_surfaces_are_refused(voxphys, pipe, tmp_path):
    path = tmp_path / "a.stl"
    for content, message in (
        (pipe.read_bytes()[:-70], "no whole STL file"),
        (vessels.stl_text(tube(1, 4)[:2]).replace("endloop", "", 1).encode(), "line 8"),
        (save_stl(path, np.full((1, 3, 3), np.nan)).read_bytes(), "not finite"),
        (save_stl(path, tube(1, 4)[:1]).read_bytes(), "voxphys: "),
        (
            save_stl(path, tube(lambda s: (s * (4 - s)) ** 0.5, 4, rings=40)).read_bytes(),
            "no opening",
        ),
    ):
        path.write_bytes(content)
        assert message in voxphys.fails("flow", path, *PIPE)


def test_too_many_cells_are_refused_at_once(voxphys, pipe):
    assert "unit" in voxphys.fails("flow", pipe, "--units", "m", *PIPE[2:], code=4)


def test_the_reports_settings_repeat_the_run(voxphys, pipe, clean):
    case = pipe.with_name("case.toml")
    for inflow in ("0.1", '"0.1"'):
        case.write_text(
            'command = "flow"\nvessel = "pipe.stl"\nunits = "mm"\ninlet = 1\ncell_size = 0.2\n'
            f"steps = 8\nthreads = 1\ninflow = {inflow}\n"
        )
        assert voxphys("run", case)["openings"] == clean["openings"]


@pytest.mark.parametrize(
    ("name", "units"),
    [("gmsh_aneurysm", "mm"), ("openlb_aneurysm3d", "m"), ("openlb_aorta3d", "mm")],
)
def test_real_vessels_have_their_known_openings(voxphys, shared_data, name, units):
    with open(shared_data / "flow" / "openings.csv") as file:
        known = np.array([row[2:9] for row in csv.reader(file) if row[0] == name], float)
    found = listed(voxphys.fails("flow", shared_data / "flow" / f"{name}.stl", "--units", units))
    assert len(found) == len(known)
    for row in known:
        assert np.linalg.norm(found[:, 1:] - row[:3], axis=1).min() < 0.3 * row[6]

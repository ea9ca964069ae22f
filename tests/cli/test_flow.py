"""Flow through vessels against closed forms, and on other devices and rank counts."""

import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import scans
import vessels
from scipy.integrate import trapezoid
from scipy.optimize import brentq
from vessels import TILTED, VISCOSITY, read_vtu, save_stl, save_waveform, tube

QUIET = ["--threads", 1, "--no-report"]
TIMELESS = ["openings", "history", "steps", "converged", "mean_tawss_Pa", "max_osi"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vessels")


@pytest.fixture(scope="module")
def pipe(folder):
    """Of radius 1 and length 4."""
    return ["flow", save_stl(folder / "pipe.stl", tube(1, 4)), "--units", "mm", "--inlet", "0,0,0"]


@pytest.fixture(scope="module")
def fork(folder):
    scan = scans.save(folder / "fork.mha", vessels.fork(), [0.1] * 3)
    return ["flow", scan, "--inlet", 1, "--cell-size", 0.2, *QUIET]


def column(result, key):
    return np.array([opening[key] for opening in result["openings"]])


def test_a_tilted_pipe_has_poiseuilles_flow_and_converges(voxphys, pipe, tmp_path):
    errors = []
    for size in (0.2, 0.1):
        out = tmp_path / f"{size}"
        result = voxphys(*pipe, "--inflow", 0.05, "--cell-size", size, "--out", out, *QUIET)
        assert result["converged"] and result["outlets"] == "split by area"
        assert column(result, "flow_ml_per_s") == pytest.approx([-0.05, 0.05], rel=1e-3)
        assert not (out / "flow.checkpoint").exists()
        errors.append(vessels.poiseuille_errors(out, 1, 4, 0.05))
    drop = -np.diff(column(result, "pressure_Pa"))[0]
    assert drop == pytest.approx(vessels.poiseuille_drop(1, 4, 0.05), rel=0.03)
    assert errors[1]["velocity"] < 0.01 and errors[1]["pressure"] < 0.01
    assert errors[1]["worst wss"] < 0.05
    assert all(errors[1][key] < 0.6 * errors[0][key] for key in ("velocity", "wss"))


@pytest.mark.parametrize(
    ("words", "bound"),
    [("--collision bgk", 0.04), ("--collision trt", 0.04), ("--walls halfway", 0.1)],
)
def test_the_other_schemes_agree(voxphys, pipe, words, bound, tmp_path):
    voxphys(*pipe, "--inflow", 0.05, "--cell-size", 0.2, "--out", tmp_path, *words.split(), *QUIET)
    assert vessels.poiseuille_errors(tmp_path, 1, 4, 0.05)["velocity"] < bound


def test_a_flat_profile_starts_flat(voxphys, pipe, tmp_path):
    words = ["--inflow", 0.05, "--cell-size", 0.2, "--profile", "flat", "--out", tmp_path]
    voxphys(*pipe, *words, *QUIET)
    cells = read_vtu(tmp_path / "flow_0000.vtu")
    first = cells["velocity_m_per_s"][cells["places"] @ TILTED < 0.2] @ TILTED
    assert 1 < first.max() / (0.05 / np.pi) < 1.5, "a parabola has 2"


def test_a_pulse_has_womersleys_profiles(voxphys, pipe, tmp_path):
    waveform = save_waveform(tmp_path / "wave.csv", 0.05, 0.1, 0.25)
    words = ["--inflow", waveform, "--cell-size", 0.125, "--frames", 5, "--out", tmp_path / "out"]
    result = voxphys(*pipe, *words, *QUIET)
    assert result["converged"] and result["period_s"] == 0.25
    assert column(result, "flow_ml_per_s") == pytest.approx([-0.05, 0.05], rel=1e-3)
    errors = vessels.womersley_errors(tmp_path / "out", 1, 4, 0.05, 0.1, 0.25)
    assert errors["worst frame"] < 0.02 and errors["tawss"] < 0.06 and errors["osi"] < 0.01
    times = [time for time, _ in vessels.read_series(tmp_path / "out" / "wall.pvd")]
    assert times == pytest.approx(0.25 * (result["cycles"] + np.arange(-4, 1) / 5))


def test_thinning_blood_has_the_stress_of_its_law(voxphys, folder, tmp_path):
    """The flow in a tube is an integral over the shear rate (Rabinowitsch and Mooney)."""

    def stress(rate):
        return rate * (
            VISCOSITY + (0.056 - VISCOSITY) * (1 + (1.902 * rate) ** 1.25) ** (-0.78 / 1.25)
        )

    def flow(wall_rate):
        rates = np.linspace(0, wall_rate, 2000)
        return (
            1e-3
            * np.pi
            * trapezoid(rates * stress(rates) ** 2, stress(rates))
            / stress(wall_rate) ** 3
        )

    expected = stress(brentq(lambda rate: flow(rate) - 0.02, 1, 1e3))
    assert expected > 1.5 * 4e3 * VISCOSITY * 0.02 / np.pi
    path = save_stl(folder / "long.stl", tube(1, 6))
    words = ["--inlet", 1, "--inflow", 0.02, "--cell-size", 0.15, "--rheology", "carreau-yasuda"]
    voxphys("flow", path, "--units", "mm", *words, "--out", tmp_path, *QUIET)
    wall = read_vtu(tmp_path / "wall.vtu")
    along = wall["places"] @ TILTED
    inner = abs(along - 3) < 1.5
    assert np.mean(wall["wss_Pa"][inner] @ TILTED) == pytest.approx(expected, rel=0.03)
    slope = np.polyfit(along[inner], wall["pressure_Pa"][inner], 1)[0]
    assert -slope / 2 == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(
    ("words", "power", "name"),
    [([], 2, "split by area"), (["--split-power", 3], 3, "split by radius to the power 3")],
)
def test_outlets_split_the_flow_by_size(voxphys, fork, words, power, name):
    result = voxphys(*fork, "--inflow", 0.2, *words)
    radii = column(result, "radius_mm")
    assert radii == pytest.approx([1, 0.8, 0.6], rel=0.05)
    shares = radii[1:] ** power / sum(radii[1:] ** power)
    assert column(result, "flow_ml_per_s") == pytest.approx([-0.2, *(0.2 * shares)], rel=1e-3)
    assert result["outlets"] == name


def test_given_shares_and_the_pressures_that_they_take_agree(voxphys, fork):
    split = voxphys(*fork, "--inflow", 0.2, "--shares", "30,70")
    assert column(split, "flow_ml_per_s") == pytest.approx([-0.2, 0.06, 0.14], rel=1e-3)
    pressures = column(split, "pressure_Pa") + 12000
    words = ["--pressures", f"{pressures[1]},{pressures[2]}", "--time-step", split["time_step_s"]]
    given = voxphys(*fork, "--inflow", 0.2, *words)
    assert column(given, "flow_ml_per_s") == pytest.approx([-0.2, 0.06, 0.14], rel=5e-3)
    assert column(given, "pressure_Pa") == pytest.approx(pressures, abs=0.2)
    assert (split["outlets"], given["outlets"]) == ("given shares", "given pressures")


def test_windkessels_have_their_impedance(voxphys, fork, tmp_path):
    beds = [(5e3, 2e-6, 8e4), (9e3, 1e-6, 12e4)]
    words = [word for bed in beds for word in ("--windkessel", ",".join(map(str, bed)))]
    waveform = save_waveform(tmp_path / "wave.csv", 0.2, 0.1, 0.5)
    result = voxphys(*fork, "--inflow", waveform, *words, "--pressures", 600)
    assert result["converged"] and result["flow_imbalance"] < 1e-3
    history = {key: np.array(values)[..., -100:] for key, values in result["history"].items()}
    turn = np.exp(-2j * np.pi * history["time_s"] / 0.5)
    for k, (proximal, compliance, distal) in enumerate(beds, 1):
        flow, pressure = history["flow_ml_per_s"][k], history["pressure_Pa"][k]
        assert pressure.mean() == pytest.approx(600 + (proximal + distal) * flow.mean(), rel=5e-3)
        impedance = proximal + distal / (1 + 2j * np.pi / 0.5 * distal * compliance)
        assert (pressure @ turn) / (flow @ turn) == pytest.approx(impedance, rel=0.02)
        assert result["openings"][k]["highest_pressure_Pa"] == pressure.max()


def test_a_closed_opening_is_a_wall(voxphys, fork):
    result = voxphys(*fork, "--inflow", 0.2, "--closed", 2)
    assert list(column(result, "number")) == [1, 3]
    assert column(result, "flow_ml_per_s") == pytest.approx([-0.2, 0.2], rel=1e-3)


def test_outlets_stay_smooth_at_an_arterys_reynolds_number(voxphys, folder, tmp_path):
    words = ["--units", "mm", "--inlet", 1, "--inflow", 2, "--cell-size", 0.2, "--out", tmp_path]
    result = voxphys("flow", save_stl(folder / "fast.stl", tube(1, 6)), *words, *QUIET)
    assert result["converged"] and result["reynolds_number"] > 350
    assert "--cell-size 0.051 resolves" in result["notes"][0]
    velocity = read_vtu(tmp_path / "flow_0000.vtu")["velocity_m_per_s"]
    peak = 2 * 2 / np.pi
    assert np.linalg.norm(velocity, axis=1).max() < 1.1 * peak
    assert np.linalg.norm(np.cross(velocity, TILTED), axis=1).max() < 0.15 * peak


def throat(folder, radius):
    def radii(along):
        return radius + (1 - radius) * np.minimum(abs(along - 3), 1.5) / 1.5

    path = save_stl(folder / "throat.stl", tube(radii, 8, np.array([0, 0, 1.0]), rings=32))
    return ["flow", path, "--units", "mm", "--inlet", "0,0,0", "--cell-size", 0.2, *QUIET]


def test_a_throat_of_two_cells_stops_a_fast_flow(voxphys, tmp_path):
    words = [*throat(tmp_path, 0.2), "--inflow", 2, "--out", tmp_path / "out"]
    message = voxphys.fails(*words, code=3)
    place = [float(each) for each in message.split("near (")[1].split(")")[0].split(",")]
    assert place == pytest.approx([0, 0, 3], abs=0.8)
    assert float(message.split("--cell-size ")[1].split(",")[0]) < 0.1
    assert not (tmp_path / "out").exists()


def test_bgk_at_an_arterys_reynolds_number_names_the_stable_collision(voxphys, pipe):
    words = ["--inflow", 10, "--cell-size", 0.2, "--collision", "bgk", *QUIET]
    assert "--collision central" in voxphys.fails(*pipe, *words, code=3)


def test_a_jet_gets_a_shorter_step_unless_the_step_is_given(voxphys, tmp_path):
    words = [*throat(tmp_path, 0.45), "--inflow", 0.3]
    result = voxphys(*words)
    assert result["converged"]
    assert result["peak_speed_m_per_s"] * result["time_step_s"] / 0.2e-3 < 0.3
    assert "leave --time-step out" in voxphys.fails(*words, "--time-step", 3e-4, code=3)


@pytest.fixture(scope="module")
def pulse(pipe, folder):
    waveform = save_waveform(folder / "pulse.csv", 0.05, 0.1, 0.3)
    return [*pipe, "--inflow", waveform, "--cell-size", 0.2, "--frames", 4, *QUIET]


@pytest.fixture(scope="module")
def whole(voxphys, pulse, folder):
    return voxphys(*pulse, "--out", folder / "whole"), folder / "whole"


def assert_same_run(result, out, whole):
    assert {key: result[key] for key in TIMELESS} == {key: whole[0][key] for key in TIMELESS}
    assert sorted(path.name for path in out.iterdir()) == sorted(
        [*whole[0]["files"], "result.json"]
    )
    for name in result["files"]:
        assert (out / name).read_bytes() == (whole[1] / name).read_bytes(), name


def test_a_run_goes_on_exactly_after_steps(voxphys, pulse, whole, tmp_path):
    steps = whole[0]["steps"] - 1203
    first = voxphys(*pulse, "--out", tmp_path, "--steps", steps)
    assert not first["converged"] and first["steps"] == steps
    assert "--steps stopped the run" in first["notes"][-1]
    second = voxphys(*pulse, "--out", tmp_path, "--overwrite")
    assert second["resumed_steps"] == steps // 8 * 8
    assert_same_run(second, tmp_path, whole)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_goes_on_exactly_after_a_signal(voxphys, pulse, whole, tmp_path, how):
    command = voxphys.command(*pulse, "--out", tmp_path, "--checkpoint-seconds", 0)
    with subprocess.Popen(command) as run:
        while not (tmp_path / "flow.checkpoint" / "frame_0002").exists() and run.poll() is None:
            time.sleep(0.001)
        run.send_signal(how)
    assert run.returncode in (130, -signal.SIGKILL)
    result = voxphys(*pulse, "--out", tmp_path)
    assert result["resumed_steps"] > 0
    assert_same_run(result, tmp_path, whole)


def test_the_same_limit_again_is_a_new_run(voxphys, pulse, tmp_path):
    for _ in range(2):
        result = voxphys(*pulse, "--out", tmp_path, "--overwrite", "--steps", 67)
        assert "resumed_steps" not in result and result["mflups"] > 0


def test_a_flow_that_does_not_settle_can_be_taken_as_it_is(voxphys, tmp_path):
    words = [
        *throat(tmp_path, 0.6),
        "--inflow",
        20,
        "--tolerance",
        1e-6,
        "--out",
        tmp_path / "out",
    ]
    steps = int(voxphys.fails(*words, code=3).split("Give --steps ")[1].split()[0])
    result = voxphys(*words, "--steps", steps)
    assert result["resumed_steps"] == steps and not result["converged"]


def test_a_checkpoint_of_another_flow_is_refused(voxphys, pulse, tmp_path):
    voxphys(*pulse, "--out", tmp_path / "a", "--steps", 64)
    shutil.copytree(tmp_path / "a" / "flow.checkpoint", tmp_path / "b" / "flow.checkpoint")
    words = [*pulse, "--out", tmp_path / "b", "--steps", 80]
    assert "other options" in voxphys.fails(*words, "--viscosity", 0.004)
    state = tmp_path / "b" / "flow.checkpoint" / "state"
    state.write_bytes(state.read_bytes()[:-9])
    assert "is damaged" in voxphys.fails(*words)
    assert "resumed_steps" not in voxphys(*words, "--overwrite")


@pytest.mark.parametrize("ranks", [0, 3])
def test_opencl_and_ranks_go_on_from_the_cpus_checkpoint(voxphys, pulse, whole, tmp_path, ranks):
    if not ranks and "opencl" not in str(voxphys("devices")["devices"]):
        pytest.skip("needs an OpenCL device")
    voxphys(*pulse, "--out", tmp_path, "--steps", whole[0]["steps"] - 400)
    program, device = (voxphys.on_ranks(ranks), "cpu") if ranks else (voxphys, "opencl")
    result = program(*pulse, "--out", tmp_path, "--overwrite", "--device", device)
    assert result["files"] == whole[0]["files"] and result["resumed_steps"] > 0
    for name, key in (("wall.vtu", "tawss_Pa"), ("flow_0003.vtu", "velocity_m_per_s")):
        assert (
            vessels.relative(read_vtu(tmp_path / name)[key], read_vtu(whole[1] / name)[key]) < 1e-4
        )


def test_threads_agree(voxphys, fork):
    one = voxphys(*fork, "--inflow", 0.2, "--steps", 300)
    two = voxphys(*fork[: -len(QUIET)], "--inflow", 0.2, "--steps", 300, "--threads", 2)
    assert column(two, "pressure_Pa") == pytest.approx(column(one, "pressure_Pa"), rel=1e-5)
    assert two["mean_wss_Pa"] == pytest.approx(one["mean_wss_Pa"], rel=1e-5)

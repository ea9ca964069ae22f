"""The package as a guest in a process: threads, signals, memory and arbitrary input."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from foreign_models import compression, porous, write_parosol
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from test_dicom import write_series

import voxphys as vp
from voxphys._options import COMMANDS

MODEL = {"modulus": 1000, "voxel_size": 0.5}
# Takes minutes unless it is stopped.
ENDLESS = {**MODEL, "preconditioner": "jacobi", "test": "bending", "max_iterations": 10**6}
ROD = np.ones((20000, 4, 4), "uint8")
EXAMPLES = int(os.environ.get("VOXPHYS_EXAMPLES", "300"))


def python(code):
    environment = {**os.environ, "PYTHONPATH": str(Path(vp.__file__).parents[1])}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=60
    )


def test_importing_loads_no_numpy():
    assert python("import sys, voxphys; print('numpy' in sys.modules)").stdout == "False\n"


def test_the_package_runs_the_program():
    process = python(
        "import sys, voxphys.__main__ as m; sys.argv[1:] = ['bone', 'a b.nii']; m.main()"
    )
    assert process.returncode == 2 and process.stderr.startswith("voxphys: ")


def test_no_library_of_a_plugin_reaches_other_packages(tmp_path):
    case = write_parosol(tmp_path / "case.h5", porous(), compression(porous()))
    process = python(
        f"import ctypes, voxphys; voxphys.parosol({str(case)!r})\n"
        "assert not hasattr(ctypes.CDLL(None), 'H5Fopen')\n"
        f"import h5py; print(list(h5py.File({str(case)!r})))"
    )
    assert "Solution" in process.stdout, process.stderr


def test_threads_read_through_every_plugin_at_once(tmp_path, capfd):
    def read(number):
        folder = tmp_path / str(number)
        with pytest.raises(vp.InputError):
            vp.parosol(folder / "cut.h5")
        vp.convert(folder / "dicom", folder / "scan.tif")
        return vp.info(folder / "scan.tif").max, vp.parosol(folder / "case.h5", threads=1).elements

    for number in range(8):
        folder = tmp_path / str(number)
        (folder / "dicom").mkdir(parents=True)
        write_series(folder / "dicom", np.full((3, 4, 5), number, "int16"))
        case = write_parosol(folder / "case.h5", porous(), compression(porous()))
        (folder / "cut.h5").write_bytes(case.read_bytes()[:900])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(8))) == [(n, np.count_nonzero(porous())) for n in range(8)]
    assert capfd.readouterr().err == ""


def test_threads_solve_at_once_each_its_own_scan():
    both_inside = threading.Barrier(2, timeout=60)

    def solve(height):
        waits = [both_inside.wait]
        result = vp.bone(
            np.ones((height, 4, 4)),
            **MODEL,
            test="uniaxial",
            threads=2,
            progress=lambda *_: waits and waits.pop()(),
        )
        return result.stiffness_N_per_mm, len(result.fields["sed"]), waits

    heights = range(1, 41)
    with ThreadPoolExecutor(4) as pool:
        for height, found in zip(heights, pool.map(solve, heights), strict=True):
            assert found == (pytest.approx(8000 / height, rel=1e-5), height, [])


def test_another_thread_runs_during_a_solve_and_ctrl_c_stops_it(tmp_path):
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            vp.bone(ROD, **ENDLESS, out=tmp_path / "out")
    finally:
        timer.join()
        signal.signal(signal.SIGINT, earlier)
    assert list(tmp_path.iterdir()) == []


def test_progress_is_reported_and_may_stop_the_job():
    seen = []

    def watch(stage, fraction):
        seen.append(fraction)
        if stage == "solving":
            raise TimeoutError

    with pytest.raises(TimeoutError):
        vp.bone(ROD, **ENDLESS, progress=watch)
    assert len(seen) > 1 and all(0 <= fraction <= 1 for fraction in seen)
    with pytest.raises(vp.InputError, match="callback"):
        vp.bone(ROD, **ENDLESS, progress=lambda *_: vp.info(ROD))


def test_the_interpreter_can_end_while_a_daemon_thread_solves():
    process = python(
        "import threading, numpy, voxphys\n"
        "begun = threading.Event()\n"
        f"options = dict({ENDLESS}, progress=lambda *_: begun.set())\n"
        f"scan = numpy.ones({ROD.shape})\n"
        "threading.Thread(target=lambda: voxphys.bone(scan, **options), daemon=True).start()\n"
        "begun.wait()"
    )
    assert (process.returncode, process.stderr) == (0, "")


def test_a_thousand_solves_leave_nothing_behind():
    block = np.ones((2, 2, 2), "uint8")

    def state(solves):
        for _ in range(solves):
            vp.bone(block, **MODEL, fields="sed", threads=1)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE"), len(os.listdir("/proc/self/fd"))

    references = sys.getrefcount(block)
    before, after = state(100), state(1000)
    assert after[0] - before[0] < 500_000
    assert after[1] == before[1] and sys.getrefcount(block) == references


def image(size, kind, side):
    made = sitk.Image(size, kind)
    made.SetSpacing([side] * len(size))
    return made


KINDS = [sitk.sitkInt64, sitk.sitkFloat32, sitk.sitkComplexFloat32, sitk.sitkVectorUInt8]
SHAPES = arrays.array_shapes(min_dims=3, max_dims=3, max_side=5)
SCANS = st.one_of(
    SHAPES.map(np.ones),
    SHAPES.map(np.ones),
    st.builds(
        image,
        st.lists(st.integers(0, 3), min_size=2, max_size=4),
        st.sampled_from([*KINDS, sitk.sitkLabelUInt8]),
        st.sampled_from([1, 0.1, 1e-30, 1e30]),
    ),
    arrays.arrays(bool, SHAPES).map(np.transpose),
    arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), SHAPES).map(np.flip),
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_dims=4)),
)
# Sizes between the small and the absurd are left out: they are valid, and take long.
NUMBERS = st.sampled_from(
    [0, -1, 1, 2, 3, 0.01, 0.3, 0.5, 1e-300, 1e300, -1e300, 2**31, 2**63, -(2**63), 10**400, np.nan]
)
TEXTS = st.sampled_from(
    ["", "otsu", "1HU", "0:1,:,:", "z=0 ux=0 uy=0 uz=0", "z=1 fz=1", "z=1 uz=1e300", "\ud800"]
) | st.text("xyz=:,. 019-{}\0é", max_size=8)
JUNK = st.recursive(NUMBERS | TEXTS | st.none() | st.booleans() | st.builds(object), st.lists)


def values_for(option):
    if option.takes_scan:
        return SCANS
    if option.choices:
        return st.sampled_from([each for each in option.choices if each not in ("opencl", "cuda")])
    lists = st.lists(NUMBERS, min_size=1, max_size=3)
    by_kind = {"flag": st.booleans(), "numbers": lists, "text": TEXTS, "texts": TEXTS}
    return by_kind.get(option.kind, NUMBERS)


@settings(
    max_examples=EXAMPLES,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.data())
def test_any_input_gives_a_result_or_an_error_of_voxphys(tmp_path, data):
    on_scans = [key for key, each in COMMANDS.items() if "scan" in each.options]
    name = data.draw(st.sampled_from([key for key in on_scans if key != "bench"]))
    command = COMMANDS[name]
    usual = {**MODEL, "yield_strain": 0.007, "threads": 1, "scan": data.draw(SCANS)}
    usual |= {"output": tmp_path / ("a.inp" if name == "export" else "a.nii"), "overwrite": True}
    chosen = {key: value for key, value in usual.items() if key in command.options}
    options = [each for each in command.options.values() if not each.writes]
    for option in data.draw(st.lists(st.sampled_from(options), max_size=3)):
        values = values_for(option) if data.draw(st.integers(0, 5)) < 5 else JUNK
        chosen[option.name] = data.draw(values)
    with contextlib.suppress(vp.InputError, vp.ConvergenceError, vp.ResourceError):
        result = getattr(vp, command.function_name)(**chosen)
        assert result.command == name and repr(result)
        if data.draw(st.integers(0, 9)) == 9:
            assert all(field.ndim >= 3 for field in result.fields.values())
            assert result.report == "" or "</html>" in result.report

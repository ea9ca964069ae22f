"""voxphys model: the paper's figures, closed forms on made-up machines, and machine files."""

import numpy as np
import pytest
import scans
import scipy.io
import scipy.sparse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

KERNELS = ["gemm", "spmv", "ellpack", "stencil", "fft", "fft2d", "bone", "flow"]
PLAIN = """cores = 4
vector_bytes = 32
core_single_gflops = 100
core_double_gflops = 50
memory_GB_per_s = 10
"""
CACHES = "l2_KiB = 1024\nl2_GB_per_s = 100\nl3_KiB = 16384\nl3_GB_per_s = 40\nlatency_ns = 100\n"


@pytest.fixture
def machine(tmp_path):
    def write(text=PLAIN + CACHES):
        (tmp_path / "m.toml").write_bytes(text.encode())
        return tmp_path / "m.toml"

    return write


@pytest.mark.parametrize(
    ("name", "precision", "gflops"),
    [("cell", "double", 14.6), ("cell", "single", 204.7), ("Cell+", "double", 51.1)],
)
def test_the_papers_gemm(voxphys, name, precision, gflops):
    result = voxphys("model", "gemm", "--machine", name, "--precision", precision)
    assert result["gflops"] == pytest.approx(gflops, rel=0.03)
    assert result["bound"] == "compute"
    assert result["predicted_energy_J"] == pytest.approx(40 * result["predicted_s"])


def test_the_papers_statements_on_tiles(voxphys):
    def gflops(tile, *more):
        words = ["model", "gemm", "--machine", "cell", "--precision", "single", "--tile", tile]
        return voxphys(*words, *more)["gflops"]

    peak = 204.8
    assert max(gflops(32), gflops(32, "--layout", "block")) < 0.9 * peak
    assert gflops(64) < 0.9 * peak < gflops(64, "--set", "latency_cycles=100")
    assert gflops(96) > 200
    assert gflops(64, "--layout", "block") > 0.995 * peak


@pytest.mark.parametrize(("kernel", "gain"), [("stencil", 2.9), ("fft", 2.3), ("fft2d", 2.4)])
def test_the_papers_gains_of_cell_plus(voxphys, kernel, gain):
    plain, plus = (voxphys("model", kernel, "--machine", name) for name in ("cell", "cell+"))
    assert plus["gflops"] / plain["gflops"] == pytest.approx(gain, rel=0.15)
    assert plus.get("skew", 2) == 2


def test_cell_follows_from_its_parameters(voxphys, machine):
    text = "cores = 4\nvector_bytes = 16\nclock_GHz = 2\nsingle_issue_cycles = 1\n"
    text += "double_issue_cycles = 5\nmemory_GB_per_s = 20\nlatency_cycles = 500\n"
    path = machine(text + "local_store_KiB = 224\ngather_cycles = 3\n")
    result = voxphys("model", "gemm", "--machine", path)
    assert result["gflops"] == pytest.approx(4 * 2 * 4 / 5, rel=0.005)


def test_what_if(voxphys):
    def speed_up(*words):
        return voxphys("model", *words, "--machine", "cell")["speed_up"]

    small_tiles = ["gemm", "--precision", "single", "--tile", 32]
    assert speed_up(*small_tiles, "--latency-factor", 0.5) == pytest.approx(2, rel=0.05)
    assert speed_up("gemm", "--bandwidth-factor", 2) == pytest.approx(1, rel=0.001)
    assert speed_up("gemm", "--arithmetic-factor", 2) == pytest.approx(2, rel=0.001)
    assert speed_up("gemm", "--set", "cores=16") == pytest.approx(2, rel=0.001)
    assert speed_up("spmv", "--bandwidth-factor", 0.5) == pytest.approx(0.5, rel=0.01)


def test_limits_on_a_machine_with_caches(voxphys, machine):
    path = machine(PLAIN + CACHES + "[share_of_peak]\ngemm_double = 0.5\nstencil_double = 1\n")

    def model(*words):
        result = voxphys("model", *words, "--machine", path)
        return result["gflops"], result["bound"]

    assert model("gemm") == (pytest.approx(100, rel=0.01), "compute")
    # 12 bytes for an entry, and a tenth more for the rows and vectors.
    assert model("spmv", "--size", 1e8) == (pytest.approx(2 * 10 / 13.2, rel=0.02), "memory")
    # A read and a write, and a little compute that they do not hide.
    sweep = model("stencil", "--size", 400, "--steps", 1)
    assert sweep == (pytest.approx(0.97 * 8 * 10 / 16, rel=0.05), "memory")
    assert model("stencil", "--size", 400, "--steps", 16)[0] > 2 * sweep[0]
    assert model("stencil", "--size", 60, "--steps", 1)[0] > 5 * sweep[0]
    assert model("fft", "--size", 1000003)[0] < model("fft", "--size", 2**20)[0] / 3


def test_spmv_counts_a_matrixs_own_rows(voxphys, machine, tmp_path):
    def model(matrix, *words):
        scipy.io.mmwrite(tmp_path / "a.mtx", matrix)
        return voxphys("model", *words, "--matrix", tmp_path / "a.mtx")

    def band(width, rows=4000):
        return scipy.sparse.diags([1.0] * width, range(width), (rows, rows + width))

    # Cell pads a row to four values, so five entries cost what eight do.
    on_cell = ["spmv", "--machine", "cell", "--precision", "single"]
    four, five, eight = (model(band(width), *on_cell) for width in (4, 5, 8))
    assert five["nonzeros"] == 20000
    assert four["compute_s"] < 0.7 * five["compute_s"]
    assert five["compute_s"] == pytest.approx(eight["compute_s"], rel=0.02)

    rows = np.arange(100_000)
    columns = np.random.default_rng(1).integers(0, 10**8, rows.size)
    scattered = scipy.sparse.coo_array((np.ones(rows.size), (rows, columns)))
    path = machine(PLAIN.replace("= 10\n", "= 1000\n") + CACHES)
    assert model(band(1, rows.size), "ellpack", "--machine", path)["bound"] == "compute"
    result = model(scattered, "ellpack", "--machine", path, "--latency-factor", 0.5)
    assert result["speed_up"] > 1.3


@pytest.mark.parametrize("kernel", ["bone", "flow"])
def test_jobs_grow_with_their_size(voxphys, machine, kernel):
    count = "--iterations" if kernel == "bone" else "--steps"
    small, large, longer = (
        voxphys("model", kernel, "--machine", machine(), "--size", size, count, steps)
        for size, steps in [("1e8", 10), ("1e10", 10), ("1e10", 30)]
    )
    assert large["predicted_s"] == pytest.approx(100 * small["predicted_s"], rel=0.01)
    assert large["memory_GB"] == pytest.approx(100 * small["memory_GB"], rel=0.01)
    # 19 populations, or four vectors on more nodes than elements.
    assert 76 < 1e9 * large["memory_GB"] / 1e10 < 160
    each = large["iteration_s" if kernel == "bone" else "step_s"]
    assert longer["predicted_s"] - large["predicted_s"] == pytest.approx(20 * each)


def test_thin_bone_costs_more_than_solid_bone(voxphys, machine, tmp_path):
    solid = np.ones((40, 40, 40), "uint8")
    rods = np.zeros_like(solid)
    rods[:, ::2, ::2] = 1
    results = []
    for voxels in (solid, rods):
        words = ["model", "bone", "--machine", machine(), "--scan"]
        words.append(scans.save(tmp_path / "a.mha", voxels))
        assert voxphys(*words)["size"] == voxels.sum()
        results.append(voxphys(*words, "--size", 1e9))
    assert all(results[1][key] > 2 * results[0][key] for key in ("memory_GB", "predicted_s"))


def test_a_file_as_people_type_it(voxphys, machine):
    clean = voxphys("model", "fft", "--machine", machine())["gflops"]
    typed = "\ufeff# Mine\r\n\r\n" + (PLAIN + CACHES).upper().replace("_", "-").replace(
        "\n", "\r\n"
    )
    assert voxphys("model", "fft", "--machine", machine(typed))["gflops"] == clean


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("watts 40", "line 6: this is not TOML"),
        ("wats = 40", "line 6: a machine has no key 'wats'. Did you mean watts?"),
        ("\nwatts = '40 W'", "line 7: watts must be a number"),
        ("watts = -1", "line 6: watts must lie between"),
        ("watts = nan", "line 6: watts must lie between"),
        ("WATTS = 1\nwatts = 1", "line 7: watts is given twice"),
        ("format_version = 2\nnew = 1", "line 6: this voxphys reads only format_version 1"),
        ("l2_KiB = 512", "line 6: the file ends, and the key l2_GB_per_s is missing"),
        ("latency_ns = 1\nlatency_cycles = 1", "not both"),
        ("[share_of_peak]\ngemm = 1", "line 7: [share_of_peak] has no key 'gemm'"),
        ("[share_of_peak]\ngemm_double = 0", "line 7: gemm_double must lie"),
        pytest.param("#" * 2**20, "over 1 MB", id="large"),
    ],
)
def test_a_malformed_machine_file(voxphys, machine, more, message):
    assert message in voxphys.fails("model", "gemm", "--machine", machine(PLAIN + more))


def test_a_malformed_matrix(voxphys, tmp_path):
    path = tmp_path / "a.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n3 1 1\n")
    for command in (["model", "spmv", "--machine", "cell"], ["bench", "spmv"]):
        assert "line 4" in voxphys.fails(*command, "--matrix", path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "kernel is required"),
        ("gem", "must be one of"),
        ("gemm --size 2.5", "whole number"),
        ("gemm --tile 200", "do not fit in the local store"),
        ("fft --tile 8", "for gemm"),
        ("gemm --steps 2", "--steps is for"),
        ("flow --precision double", "only single"),
        ("gemm --set cores", "KEY=NUMBER"),
        ("gemm --set core=3", "Did you mean cores?"),
        ("gemm --latency-factor 0", "--latency-factor must lie"),
    ],
)
def test_mistakes(voxphys, words, message):
    assert message in voxphys.fails("model", *words.split(), "--machine", "cell")


def test_a_case_file_and_the_report(voxphys, machine, tmp_path):
    (tmp_path / "case.toml").write_text('command = "model"\nkernel = "gemm"\nmachine = "cell+"\n')
    assert voxphys("run", tmp_path / "case.toml")["machine"] == "cell+"
    assert "no file" in voxphys.fails("model", "gemm", "--machine", "cel")
    path = machine('name = "<b>x</b>"\n' + PLAIN)
    voxphys("model", "stencil", "--machine", path, "--out", tmp_path / "out")
    assert "<b>x" not in (tmp_path / "out" / "report.html").read_text()
    assert (tmp_path / "out" / "roofline.png").stat().st_size > 0


@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(KERNELS),
    st.booleans(),
    st.integers(2, 1500),
    st.integers(1, 300),
    st.sampled_from(["--bandwidth-factor=3", "--latency-factor=0.3", "--arithmetic-factor=3"]),
)
def test_a_better_machine_is_never_slower(voxphys, machine, kernel, on_cell, size, cores, better):
    words = ["model", kernel, "--machine", "cell" if on_cell else machine(), "--size", size]
    words += ["--set", f"cores={cores}"]
    before, after = voxphys(*words), voxphys(*words, better)
    assert 1 - 1e-9 <= before["predicted_s"] / after["predicted_s"] <= 3.34
    assert 0 < before["gflops"] <= before["peak_gflops"]

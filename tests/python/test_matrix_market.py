"""Matrix Market files, against SciPy's writer and as people type them."""

import gzip
import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from voxphys import InputError
from voxphys.kernels import SparseMatrix

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC = GENERAL.replace("general", "symmetric")
CLEAN = GENERAL + "2 3 3\n1 1 1.5\n2 3 -200\n2 1 4\n"


def dense(path):
    matrix = SparseMatrix(path)
    return np.transpose([matrix @ column for column in np.eye(matrix.shape[1])])


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize(
    ("layout", "field"),
    [(sp.coo_array, "real"), (sp.coo_array, "integer"), (np.array, "real"), (np.array, "integer")],
)
def test_what_scipy_writes_is_read(tmp_path, layout, field, symmetry):
    a = 99 * sp.random_array((13, 13), density=0.3, rng=0).toarray()
    a = a.astype(int) if field == "integer" else a
    a = {"general": a[:7], "symmetric": a + a.T, "skew-symmetric": a - a.T}[symmetry]
    scipy.io.mmwrite(tmp_path / "a.mtx", layout(a), field=field, symmetry=symmetry)
    assert np.array_equal(dense(tmp_path / "a.mtx"), a)


def test_a_pattern_holds_ones_and_may_give_the_upper_triangle(tmp_path):
    (tmp_path / "a").write_text(SYMMETRIC.replace("real", "pattern") + "2 2 2\n1 2\n2 2\n")
    assert dense(tmp_path / "a").tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.upper().encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(" ", " \t").replace("\n", " \n\n  % é\n ").encode(),
        ("\n" + CLEAN.rstrip()).encode(),
        CLEAN.replace("-200", "-2.D+02 % Fortran").replace("1.5", "+.15e1").encode(),
        CLEAN.replace("3 3", "3 4").replace("2 1 4", "2 1 1\n2 1 3").encode(),
        gzip.compress(CLEAN.encode(), mtime=0),
        b"".join(gzip.compress(part.encode(), mtime=0) for part in (CLEAN[:55], CLEAN[55:], "")),
    ],
    ids=["upper", "windows", "spaced", "ends", "numbers", "repeats", "gzip", "members"],
)
def test_a_file_as_people_save_it(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    assert dense(tmp_path / "a").tolist() == [[1.5, 0, 0], [4, 0, -200]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("2 3 0\n", "line 1: expected a line like"),
        (CLEAN.replace("real", "complex"), "line 1: 'complex' cannot be read"),
        (GENERAL + "% only\n", "line 2: the file ends before"),
        (GENERAL + "%\n2 3\n", "line 3: expected the numbers of rows, columns and entries"),
        (GENERAL + "2 -3 0\n", "line 2: expected the numbers"),
        (GENERAL + "3000000000 1 0\n", "line 2: a matrix has at most"),
        (GENERAL + "2 2 99999999999999\n1 1 1\n", "line 3: the file ends after 1 of"),
        (CLEAN + "\n1 2 3\n", "line 7: there are more entries than the 3"),
        (CLEAN.replace("1.5", "1,5"), "line 3: expected a row, a column and a number, not '1 1 1,"),
        (CLEAN.replace("1.5", "1.5 2"), "line 3: expected"),
        (CLEAN.replace(" -200", ""), "line 4: expected"),
        (CLEAN.replace("2 1 4", "2 0 4"), "line 5: row 2, column 0 is outside 2 x 3"),
        (CLEAN.replace("2 1 4", "3 1 4"), "line 5: row 3, column 1 is outside"),
        (SYMMETRIC + "2 3 0\n", "line 2: a symmetric matrix is square"),
        (SYMMETRIC + "2 2 2\n1 2 5\n2 1 5\n", "line 4: .* but line 3 is in the other"),
        (SYMMETRIC.replace("sym", "skew-sym") + "2 2 1\n1 1 5\n", "line 3: the diagonal"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "bad.mtx").write_text(text)
    with pytest.raises(InputError, match=f"bad.mtx: {message}"):
        SparseMatrix(tmp_path / "bad.mtx")


def test_a_large_file_is_read_in_pieces(tmp_path):
    path = tmp_path / "a.mtx"
    a = sp.random_array((5003, 4999), density=0.014, rng=0)
    scipy.io.mmwrite(path, a)
    text = path.read_bytes()
    assert len(text) > 9 << 20
    x = np.cos(np.arange(4999))
    for threads in (1, 3):
        np.testing.assert_allclose(SparseMatrix(path, threads=threads) @ x, a @ x, atol=1e-12)
    path.write_bytes(text[:-1] + b"x\n")
    with pytest.raises(InputError, match=f"line {len(text.splitlines())}: expected"):
        SparseMatrix(path, threads=1)


def test_what_cannot_be_held_is_refused(tmp_path):
    for data, message in [
        (gzip.compress(b"%" * (3 << 20)) * 90, "line 1: it is longer than 256 MB"),
        (gzip.compress(CLEAN.encode())[:-20], "truncated"),
        (CLEAN.replace("1.5", "1e39").encode(), "too large for single precision"),
    ]:
        (tmp_path / "a").write_bytes(data)
        with pytest.raises(InputError, match=message):
            SparseMatrix(tmp_path / "a", dtype="float32")


@pytest.mark.parametrize("format", ["csr", "ellpack"])
def test_matrices_of_the_suitesparse_collection(shared_data, format):
    folder = shared_data / "matrices"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        matrix = SparseMatrix(folder / name, format=format)
        assert matrix.nnz == expected["stored_entries_expanded"]
        y = matrix @ (1 + np.arange(expected["rows"]) % 7 / 8)
        assert np.linalg.norm(y) == pytest.approx(expected["norm2_y"], rel=1e-13)

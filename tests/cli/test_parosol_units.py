"""No flag of ParOSol's changes the unit in which a file is read."""

import numpy as np
import pytest
from foreign_models import compression, write_parosol


@pytest.mark.parametrize(
    ("layers", "plain", "with_field"),
    [
        pytest.param([800] * 3, 1, 1, id="800 MPa"),
        pytest.param([3, 8000, 8000], 1, 1, id="bone and marrow in MPa"),
        pytest.param([20, 70, 400], 1, None, id="soft graded bone in MPa"),
        pytest.param([200] * 3, 1, None, id="foam in MPa or steel in GPa"),
        pytest.param([9, 9, 1000], 1, None, id="a rigid platen in GPa"),
        pytest.param([8.748] * 3, None, 1000, id="bone in GPa"),
        pytest.param([9, 110, 110], None, 1000, id="bone and titanium in GPa"),
    ],
)
def test_a_file_has_one_unit_or_is_refused(voxphys, tmp_path, layers, plain, with_field):
    """`plain` and `with_field` are the MPa in a unit of the image, or None for a refusal."""
    moduli = np.ones((3, 2, 2), "f4") * np.reshape(layers, (3, 1, 1)).astype("f4")
    case = write_parosol(tmp_path / "case.h5", moduli, compression(moduli), Poisons_ratio=0.0)
    in_series = 1 / (0.5 / np.array(layers)).sum()
    for flags, unit in (([], plain), (["--SED"], with_field)):
        if unit is None:
            assert "--dialect" in voxphys.fails("parosol", *flags, case)
        else:
            stiffness = voxphys("parosol", *flags, case)["stiffness_N_per_mm"]
            assert stiffness == pytest.approx(unit * in_series, rel=1e-5)

#!/usr/bin/env bash
# Installs voxphys as a user would, outside the checkout and under a path with a space, and solves a
# bone. The argument is a .deb, which goes into the system, or anything that pip installs.
set -euo pipefail
source=$1
if [[ -e $source ]]; then source=$(realpath "$source"); fi
work=$(mktemp -d --tmpdir 'voxphys install.XXXXXX')
trap 'rm -rf "$work"' EXIT
cd "$work"

if [[ $source == *.deb ]]; then
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$source" >/dev/null
  trap 'rm -rf "$work"; dpkg --purge voxphys >/dev/null' EXIT
  program=/usr/bin/voxphys
else
  python3 -m venv venv
  venv/bin/pip install --quiet --no-compile --disable-pip-version-check "$source"
  program=$work/venv/bin/voxphys
  venv/bin/python - <<'PYTHON'
import ctypes, pathlib, numpy, voxphys

result = voxphys.bone(numpy.ones((8, 4, 4)), modulus=1000, voxel_size=0.5, test="uniaxial")
assert abs(result.stiffness_N_per_mm - 1000) < 0.01, result
assert result.fields["sed"].shape == (8, 4, 4) and "image/png" in result.report
libraries = pathlib.Path(voxphys.__file__).parent / "lib" / "voxphys"
for plugin in ("tiff", "dicom", "hdf5", "jpeg2000"):
    ctypes.CDLL(str(libraries / f"libvoxphys_{plugin}.so"))
assert not (libraries / "libvoxphys_mpi.so").exists()
PYTHON
fi
"$program" phantom bone.tif --size 32 --volume-fraction 0.35 >/dev/null
"$program" bone bone.tif --modulus 6829 --out results | grep Stiffness
test -s results/report.html
echo "$1 works"

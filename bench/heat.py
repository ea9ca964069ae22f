"""Times `voxphys heat DECK.inp` beside CalculiX, and beside scikit-fem with PyAMG.

python bench/heat.py [CASE...], with cases such as square:90601:ccx, ball:200000:skfem or
square:2000000:product
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from heat_meshes import SHAPES, Mesh
from measure import PROGRAM, Measurement, fastest, measure, voxphys

CASES = ["square:90601:ccx", "square:750000:skfem", "cube:185193:skfem", "ball:200000:skfem"]
CASES += ["square:2000000:product", "cube:729000:product"]
THREADS = 2


def run_peer(name: str, mesh: Mesh, folder: Path) -> tuple[Measurement, float]:
    """Also gives the mean temperature that it found."""
    if name == "ccx":
        mesh.write(folder / "peer.inp", calculix=True)
        run = measure(["env", "-C", str(folder), "ccx", "peer"])
        table = (folder / "peer.frd").read_text().split("NDTEMP")[1].splitlines()
        return run, float(np.mean([float(row[13:]) for row in table if row.startswith(" -1")]))
    np.savez(folder / "mesh.npz", points=mesh.points, cells=mesh.cells, held=mesh.held)
    paths = [Path(__file__).with_name("heat_peer.py"), folder / "mesh.npz", folder / "peer.npy"]
    return measure([sys.executable, *map(str, paths)]), np.load(paths[2]).mean()


def compare(peer: str, mesh: Mesh, deck: Path) -> None:
    """Each side writes its final field. The peers have consistent capacity."""
    words = ["heat", str(deck), "--capacity", "consistent", "--threads", str(THREADS)]
    own = voxphys(*words, "--frames", 0, repeats=5)
    out = deck.with_name("out")
    whole = fastest([str(PROGRAM), *words, "--out", str(out), "--overwrite"], 2)
    measure([str(PROGRAM), *words, "--out", str(out), "--overwrite", "--node-table"])
    mean = np.loadtxt(out / "nodes.csv", delimiter=",", skiprows=1, usecols=5).mean()
    other, other_mean = run_peer(peer, mesh, deck.parent)
    rate = deck.stat().st_size / 1e6 / own.result["stage_seconds"]["read"]
    print(
        f"  voxphys {own.seconds:7.3f} s {own.peak_bytes / 1e6:6.0f} MB  mean {mean:.4f} C, "
        f"{own.result['iterations']} iterations, reads {rate:.0f} MB/s, "
        f"{whole.seconds:.3f} s with frames and report\n"
        f"  {peer:7} {other.seconds:7.3f} s {other.peak_bytes / 1e6:6.0f} MB  "
        f"mean {other_mean:.4f} C, {other.seconds / own.seconds:.1f} times the time, "
        f"{other.peak_bytes / own.peak_bytes:.1f} times the memory"
    )


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = str(THREADS)
    for case in sys.argv[1:] or CASES:
        shape, nodes, peer = case.split(":")
        mesh = SHAPES[shape](int(nodes))
        print(f"{shape}: {len(mesh.points)} nodes, {len(mesh.cells)} elements")
        with tempfile.TemporaryDirectory() as folder:
            deck = Path(folder) / "job.inp"
            mesh.write(deck)
            if peer == "product":
                print(measure([str(PROGRAM.with_name("bench_sliced")), str(deck)]).output, end="")
            else:
                compare(peer, mesh, deck)


if __name__ == "__main__":
    main()

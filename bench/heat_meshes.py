"""Decks of any size: python bench/heat_meshes.py square|cube|ball NODES OUT.inp"""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SIDE = 0.1
CONDUCTIVITY, DENSITY, SPECIFIC_HEAT = 50.0, 7850.0, 470.0


@dataclass(frozen=True)
class Mesh:
    """Steel at 20 C, whose `held` nodes are at 100 C for one increment of 1 s."""

    points: NDArray[np.float64]
    cells: NDArray[np.int64]
    held: NDArray[np.int64]

    def write(self, path: Path, calculix: bool = False) -> None:
        """CalculiX conducts heat through its stress elements."""
        kinds = {2: ("DC2D4", "CPS4"), 3: ("DC3D4", "C3D4")}
        dimension = self.points.shape[1]
        text = io.StringIO()
        text.write("*NODE, NSET=ALL\n")
        numbered = np.column_stack([np.arange(len(self.points)) + 1, self.points])
        np.savetxt(text, numbered, "%d" + ", %.9g" * dimension)
        text.write(f"*ELEMENT, TYPE={kinds[dimension][calculix]}, ELSET=EALL\n")
        np.savetxt(text, np.column_stack([np.arange(len(self.cells)), self.cells]) + 1, "%d", ", ")
        text.write("*NSET, NSET=HELD\n")
        np.savetxt(text, self.held + 1, "%d")
        text.write(
            f"*MATERIAL, NAME=STEEL\n*CONDUCTIVITY\n{CONDUCTIVITY}\n*DENSITY\n{DENSITY}\n"
            f"*SPECIFIC HEAT\n{SPECIFIC_HEAT}\n*SOLID SECTION, ELSET=EALL, MATERIAL=STEEL\n"
            "*INITIAL CONDITIONS, TYPE=TEMPERATURE\nALL, 20.\n"
            "*STEP\n*HEAT TRANSFER, DIRECT\n1., 1.\n*BOUNDARY\nHELD, 11, 11, 100.\n"
            "*NODE FILE\nNT\n*END STEP\n"
        )
        path.write_text(text.getvalue())


def _grid(nodes: int, dimension: int) -> tuple[NDArray[np.float64], NDArray[np.int64], int]:
    """The points with x fastest, the lowest corner of each cell, and the nodes along a side."""
    side = round(nodes ** (1 / dimension))
    places = np.indices((side,) * dimension).reshape(dimension, -1)[::-1].T
    return places * SIDE / (side - 1), np.flatnonzero((places < side - 1).all(1)), side


def square(nodes: int) -> Mesh:
    """The square of Bzowski and Rauch, in quadrilaterals."""
    points, lowest, side = _grid(nodes, 2)
    return Mesh(points, np.add.outer(lowest, np.array([0, 1, side + 1, side])), np.arange(side))


def cube(nodes: int) -> Mesh:
    """Six tetrahedra in each cell of a grid."""
    points, lowest, side = _grid(nodes, 3)
    x, y, z = 1, side, side * side
    ring = [x, x + y, y, y + z, z, x + z]
    cuts = np.array([[0, ring[i - 1], ring[i], x + y + z] for i in range(6)])
    return Mesh(points, (lowest[:, None, None] + cuts).reshape(-1, 4), np.arange(z))


def ball(nodes: int) -> Mesh:
    """About so many nodes, as Gmsh places and numbers them."""
    import gmsh

    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    gmsh.option.setNumber("Mesh.Algorithm3D", 10)
    gmsh.option.setNumber("Mesh.MeshSizeMax", 0.75 * SIDE / nodes ** (1 / 3))
    gmsh.model.occ.addSphere(0, 0, 0, SIDE / 2)
    gmsh.model.occ.synchronize()
    gmsh.model.mesh.generate(3)
    gmsh.model.mesh.renumberNodes()
    labels, coordinates, _ = gmsh.model.mesh.getNodes()
    points = coordinates.reshape(-1, 3)[labels.argsort()]
    cells = gmsh.model.mesh.getElementsByType(4)[1].reshape(-1, 4).astype(np.int64) - 1
    gmsh.finalize()
    return Mesh(points, cells, np.flatnonzero(points[:, 2] < -0.4 * SIDE))


SHAPES = {"square": square, "cube": cube, "ball": ball}

if __name__ == "__main__":
    SHAPES[sys.argv[1]](int(sys.argv[2])).write(Path(sys.argv[3]))

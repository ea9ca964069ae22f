"""The problem of heat_meshes.py in scikit-fem with PyAMG: MESH.npz OUT.npy

It gets the mesh as arrays, and so has no deck to parse.
"""

import sys

import numpy as np
import pyamg
import skfem
from heat_meshes import CONDUCTIVITY, DENSITY, SPECIFIC_HEAT
from skfem.models import laplace, mass

arrays = np.load(sys.argv[1])
points, cells, held = arrays["points"].T.copy(), arrays["cells"].T.copy(), arrays["held"]
is_flat = len(points) == 2
mesh = (skfem.MeshQuad if is_flat else skfem.MeshTet)(points, cells)
basis = skfem.Basis(mesh, mesh.elem(), intorder=2)
matrix = CONDUCTIVITY * laplace.assemble(basis) + DENSITY * SPECIFIC_HEAT * mass.assemble(basis)
rise = np.zeros(basis.N)
rise[held] = 80
matrix, load, _, free = skfem.condense(matrix, np.zeros(basis.N), rise, D=held)
# The faster of PyAMG's two main methods on each kind of mesh.
levels = (pyamg.ruge_stuben_solver if is_flat else pyamg.smoothed_aggregation_solver)(matrix)
rise[free] = levels.solve(load, tol=1e-6, accel="cg")
np.save(sys.argv[2], 20 + rise)

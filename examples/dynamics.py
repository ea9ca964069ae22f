"""A cloud of ions flies apart, by velocity Verlet. Units: angstrom, ps, g/mol and kJ/mol."""

import numpy as np

from voxphys.electrostatics import ChargeSolver

STEP = 0.002
MASS = 23 / 100  # 1 kJ/mol is 100 g/mol (angstrom/ps)^2.

positions = 10.0 * np.argwhere(np.ones((18, 18, 18)))
charges = np.ones(len(positions))
velocities = np.zeros_like(positions)

solver = ChargeSolver(tolerance=1e-5)
start = now = solver.solve(positions, charges)
for _ in range(10):
    velocities += STEP / 2 * now.forces / MASS
    positions += STEP * velocities
    now = solver.solve(positions, charges)
    velocities += STEP / 2 * now.forces / MASS

kinetic = MASS / 2 * (velocities**2).sum()
drift = abs(now.energy + kinetic - start.energy) / kinetic
print(f"The total energy drifted by {drift:.5f} of the kinetic")

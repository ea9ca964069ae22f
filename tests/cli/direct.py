"""An assembled finite-element model and a direct solve, which share nothing with the program.

Arrays are indexed [z, y, x], and vectors run x, y, z.
"""

import itertools

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu, spsolve

CORNERS = np.array([corner[::-1] for corner in itertools.product((0, 1), repeat=3)])


def hooke(poisson):
    lame, shear = poisson / (1 + poisson) / (1 - 2 * poisson), 0.5 / (1 + poisson)
    matrix = shear * np.diag([2.0, 2, 2, 1, 1, 1])
    matrix[:3, :3] += lame
    return matrix


def strain_matrix(sides, point=(0.5, 0.5, 0.5)):
    shapes = np.where(CORNERS, point, 1 - np.array(point))
    slopes = (2 * CORNERS - 1) / np.array(sides) * shapes.prod(axis=1, keepdims=True) / shapes
    matrix = np.zeros((6, 8, 3))
    for row, (i, j) in enumerate([(0, 0), (1, 1), (2, 2), (1, 2), (2, 0), (0, 1)]):
        matrix[row, :, i], matrix[row, :, j] = slopes[:, j], slopes[:, i]
    return matrix.reshape(6, 24)


def porous(shape, seed, share=0.6):
    """One face-connected piece of smoothed noise."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1)
    pieces, _ = ndimage.label(noise <= np.quantile(noise, share))
    return (pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()).astype(np.uint8)


class Model:
    def __init__(self, moduli, sides, poisson=0.3):
        self.mask, self.sides, self.hooke = moduli > 0, np.array(sides), hooke(poisson)
        self.moduli = moduli[self.mask].astype(float)
        self.voxels = np.argwhere(self.mask)[:, ::-1]
        corners = (self.voxels[:, None] + CORNERS).reshape(-1, 3)
        self.nodes, cells = np.unique(corners, axis=0, return_inverse=True)
        self.points = self.nodes * self.sides
        self.unknowns = (3 * cells.reshape(-1, 8, 1) + np.arange(3)).reshape(-1, 24)
        gauss = [strain_matrix(sides, 0.5 + (corner - 0.5) / np.sqrt(3)) for corner in CORNERS]
        element = sum(b.T @ self.hooke @ b for b in gauss) * self.sides.prod() / 8
        places = (np.repeat(self.unknowns, 24, 1).ravel(), np.tile(self.unknowns, 24).ravel())
        self.matrix = sparse.csr_matrix((np.outer(self.moduli, element).ravel(), places))

    def face(self, axis):
        """The nodes at the low end and at the high end."""
        along = self.nodes[:, axis]
        return along == along.min(), along == along.max()

    def solve(self, fixed, values, forces=0.0):
        """Takes and gives a row for each node. A trace of diagonal settles free motion."""
        free = ~fixed.ravel()
        u = np.where(fixed, values, 0.0).ravel()
        right = np.broadcast_to(forces, fixed.shape).ravel() - self.matrix @ u
        block = self.matrix[free][:, free]
        if free.any():
            u[free] = spsolve((block + 1e-13 * sparse.diags(block.diagonal())).tocsc(), right[free])
        return u.reshape(-1, 3)

    def forces(self, u):
        return (self.matrix @ u.ravel()).reshape(-1, 3)

    def fields(self, u):
        """Displacement, strain, stress and SED at each element's centre."""
        local = u.ravel()[self.unknowns]
        strain = local @ strain_matrix(self.sides).T
        stress = self.moduli[:, None] * strain @ self.hooke
        return local.reshape(-1, 8, 3).mean(axis=1), strain, stress, (strain * stress).sum(1) / 2

    def failure_factor(self, u):
        strains = np.sort(np.sqrt(2 * self.fields(u)[3] / self.moduli))
        return 0.007 / strains[int(0.98 * len(strains))]

    def compression(self, axis=2, test="axial", strain=0.01):
        """The displacements, and the force on the top."""
        bottom, top = self.face(axis)
        fixed, values = np.zeros(self.nodes.shape, bool), np.zeros(self.nodes.shape)
        fixed[bottom | top, axis if test == "uniaxial" else slice(None)] = True
        for other in range(3) if test == "confined" else ():
            fixed[np.logical_or(*self.face(other)), other] = True
        values[top, axis] = -strain * np.ptp(self.points[:, axis])
        u = self.solve(fixed, values)
        return u, -self.forces(u)[top, axis].sum()


class PreciseModel(Model):
    """For ill-conditioned models, where the assembled matrix's own rounding would show.

    The factors only precondition conjugate gradients, whose products go from strain to stress at
    the Gauss points in extended precision.
    """

    def __init__(self, moduli, sides, poisson=0.3):
        super().__init__(moduli, sides, poisson)
        points = 0.5 + (CORNERS - 0.5) / np.sqrt(np.longdouble(3))
        self.gauss = np.concatenate([strain_matrix(sides, point) for point in points])

    def forces(self, u):
        strain = (u.ravel()[self.unknowns] @ self.gauss.T).reshape(-1, 8, 6)
        weights = self.moduli * self.sides.prod() / 8
        local = weights[:, None] * ((strain @ self.hooke).reshape(-1, 48) @ self.gauss)
        forces = np.zeros(u.size, np.longdouble)
        np.add.at(forces, self.unknowns, local)
        return forces.reshape(-1, 3)

    def solve(self, fixed, values, forces=0.0):
        u = np.where(fixed, values, 0.0).astype(np.longdouble)
        free = ~fixed
        if not free.any():
            return u
        block = self.matrix[free.ravel()][:, free.ravel()]
        block = (block + 1e-14 * sparse.diags(block.diagonal())).tocsc()
        factors = splu(block, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        acting = self.forces(u)
        direction, product = np.zeros_like(u), None
        for _ in range(100):
            residual = np.where(free, forces - acting, 0)
            step = np.zeros_like(u)
            step[free] = factors.solve(residual[free].astype(float))
            if abs(np.sum(step * residual)) <= 1e-19 * abs(np.sum(u * acting)):
                return u
            if product is not None:
                step -= np.sum(step * product) / np.sum(direction * product) * direction
            direction, product = step, self.forces(step)
            u += np.sum(direction * residual) / np.sum(direction * product) * direction
            acting = self.forces(u)
        raise ArithmeticError("the reference solution has not converged")

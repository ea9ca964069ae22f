"""Random models that are hard to solve, and how far the program's results lie from the exact ones.

Arrays are indexed [z, y, x], and every model is tested along z.
"""

from dataclasses import dataclass

import numpy as np
from direct import PreciseModel, porous
from scans import load, save
from scipy import ndimage

TENSOR = ["xx", "yy", "zz", "yz", "zx", "xy"]
STIFFEST = 1e4


def sponge(random):
    mask = porous(random.integers(5, 12, 3), random.integers(1 << 30), random.uniform(0.35, 0.9))
    mask = mask[ndimage.find_objects(mask)[0]]
    # Whole end slices give the platens something to touch.
    mask[[0, -1]] = 1
    return mask


def rod(random):
    return np.ones((random.integers(20, 120), *random.integers(1, 4, 2)), np.uint8)


def coil(random):
    """A square spiral of wire between two plates. It is one voxel thick, and rises at corners."""
    side, turns = random.integers(4, 10), random.integers(2, 6)
    mask = np.zeros((4 * turns + 1, side, side), np.uint8)
    for z in range(4 * turns):
        quarter = np.rot90(mask, z, (1, 2))
        quarter[z, 0, :] = quarter[z + 1, 0, -1] = 1
    mask[[0, -1]] = 1
    return mask


def branch(random):
    """A column with a long side arm that carries no load."""
    mask = np.zeros((random.integers(8, 16), 3, random.integers(15, 50)), np.uint8)
    mask[:, :, :3] = mask[4, 1, :] = 1
    return mask


def softness(kind, shape, random):
    """From 0 for the stiffest voxels to 1 for the softest."""
    noise = random.random(shape)
    if kind == "two phases":
        return noise < random.uniform(0.1, 0.9)
    if kind == "blobs":
        smooth = ndimage.gaussian_filter(noise, 1)
        return smooth < np.quantile(smooth, random.uniform(0.2, 0.9))
    if kind == "layers":
        return np.broadcast_to(noise[:, :1, :1] < 0.25, shape)
    if kind == "graded":
        smooth = ndimage.gaussian_filter(noise, 1.5)
        return (smooth - smooth.min()) / np.ptp(smooth)
    return noise if kind == "scattered" else 0 * noise


@dataclass
class Case:
    moduli: np.ndarray
    sides: tuple = (0.5, 0.5, 0.5)
    poisson: float = 0.3
    # A standard test, or "forces", "forces and motion" or "motion" under supports.
    test: str = "axial"
    options: tuple = ()
    force: tuple = (1.0, -0.5, -10.0)
    fields: bool = True
    name: str = ""


def random_case(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    shape = pick(sponge, sponge, sponge, rod, coil, branch)
    kind = pick("uniform", "uniform", "two phases", "blobs", "layers", "graded", "scattered")
    contrast = pick(10, 1e2, 1e3, 1e4, 1e6, 1e6)
    mask = shape(random)
    moduli = mask * STIFFEST / contrast ** softness(kind, mask.shape, random).astype(float)
    return Case(
        moduli.astype(np.float32),
        pick((0.5, 0.5, 0.5), tuple(random.uniform(0.6, 1.2, 3))),
        pick(0.3, 0.3, 0.3, 0.0, 0.4, 0.45, 0.49, 0.4999),
        pick(
            "axial", "axial", "uniaxial", "shear", "forces", "forces", "forces and motion", "motion"
        ),
        pick((), (), (), ("--preconditioner", "jacobi"), ("--precision", "double")),
        tuple(random.normal(size=3)),
        pick(True, False),
        f"{shape.__name__}, {kind}, {contrast:g}",
    )


def conditions(case, model):
    """The flags, and for each node the directions held, their displacements and the forces."""
    bottom, top = model.face(2)
    fixed = np.zeros(model.nodes.shape, bool)
    values, forces = np.zeros(fixed.shape), np.zeros(fixed.shape)
    slices = len(case.moduli)
    travel = 0.01 * slices * case.sides[2]
    if case.test in ("axial", "uniaxial", "shear"):
        fixed[bottom | top, 2 if case.test == "uniaxial" else slice(None)] = True
        values[top] = (travel, 0, 0) if case.test == "shear" else (0, 0, -travel)
        return ["--test", case.test], fixed, values, forces
    fixed[bottom] = True
    flags = ["--support", "z=0 ux=0 uy=0 uz=0"]
    if "motion" in case.test:
        fixed[top, 0], values[top, 0] = True, travel
        flags += ["--support", f"z={slices} ux={travel}"]
    if "forces" in case.test:
        force = np.multiply(case.force, ("motion" not in case.test, 1, 1))
        voxels_at = np.bincount(model.unknowns[:, ::3].ravel() // 3) * top
        forces = np.outer(voxels_at / voxels_at.sum(), force)
        flags += ["--load", "z={} fx={} fy={} fz={}".format(slices, *force)]
    return flags, fixed, values, forces


def iterations_to_settle(result):
    """The iterations until the energy met the default tolerance. A hard model goes on."""
    return 1 + np.argmax(np.array(result["history"]) <= 1e-6)


def deviation(found, wanted):
    return float(np.abs(np.subtract(found, wanted)).max() / np.abs(wanted).max())


def field_errors(case, model, u, folder):
    def read(name, endings):
        return np.stack([load(folder / f"{name}_{end}.nii.gz")[model.mask] for end in endings], 1)

    moved, strain, stress, sed = model.fields(u)
    errors = {"sed": deviation(load(folder / "sed.nii.gz")[model.mask], sed)}
    if case.fields:
        errors["strain"] = deviation(read("strain", TENSOR), strain)
        errors["stress"] = deviation(read("stress", TENSOR), stress)
    # Without friction the body is free to slide and spin.
    if case.fields and case.test != "uniaxial":
        errors["displacement"] = deviation(read("displacement", "xyz"), moved)
    return errors


def support_errors(result, model, u, fixed, forces):
    reactions = np.where(fixed, model.forces(u) - forces, 0)
    wanted = [reactions[end].sum(axis=0) for end in model.face(2)][: len(result["supports"])]
    errors = {"reactions": deviation([each["reaction_N"] for each in result["supports"]], wanted)}
    if forces.any():
        mean = np.average(u, axis=0, weights=np.abs(forces).sum(axis=1))
        errors["deflection"] = deviation(result["loads"][0]["displacement_mm"], mean)
    return errors


def errors_over_bounds(voxphys, case, folder, tolerance=1e-6):
    """The result, and each quantity's error over what docs/bone.md allows it."""
    model = PreciseModel(case.moduli, case.sides, case.poisson)
    flags, fixed, values, forces = conditions(case, model)
    u = model.solve(fixed, values, forces)
    scan = save(folder / "moduli.nrrd", case.moduli, case.sides)
    flags += ["--fields", "all" if case.fields else "sed", "--out", folder / "out", "--no-report"]
    flags += ["--poisson", case.poisson, "--tolerance", tolerance, "--threads", 1, *case.options]
    # The reference solves the model as it is, and counts every voxel in the failure criterion.
    flags += ["--ends", "as-is", "--soft-fill", 0]
    result = voxphys("bone", scan, "--modulus-image", *flags)

    errors = field_errors(case, model, u, folder / "out")
    errors["failure"] = deviation(result["failure_factor"], model.failure_factor(u))
    if "--support" in flags:
        errors |= support_errors(result, model, u, fixed, forces)
    errors = {name: error / tolerance**0.5 for name, error in errors.items()}
    energy = np.sum(u * model.forces(u)) / 2
    errors["energy"] = deviation(result["strain_energy_N_mm"], energy) / tolerance
    return result, errors

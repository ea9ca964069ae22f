"""Surfaces of vessels in mm, closed forms of the flow in them, and readers for the results."""

import xml.etree.ElementTree as tree

import numpy as np
from scipy.special import jv

DENSITY, VISCOSITY = 1060, 0.0035
# 30 degrees from z, in no plane of the grid.
TILTED = np.array([0.4, 0.3, np.sqrt(0.75)])


def tube(radius, length, axis=TILTED, *, capped=True, sides=96, rings=12):
    """Triangles [n, corner, xyz] from the origin on. The radius may be a function of the distance.

    The polygon has the circle's area. With four sides it is a square along x and y.
    """
    first = np.cross([0, 1, 0], axis) / np.linalg.norm(np.cross([0, 1, 0], axis))
    turn = 2 * np.pi / sides
    angles = turn * (np.arange(sides) + 0.5)[:, None]
    circle = np.cos(angles) * first + np.sin(angles) * np.cross(axis, first)
    along = np.linspace(0, length, rings + 1)
    radii = (radius(along) if callable(radius) else radius + 0 * along) * np.sqrt(
        turn / np.sin(turn)
    )
    points = along[:, None, None] * axis + radii[:, None, None] * circle
    turned = np.roll(points, -1, axis=1)
    parts = [(points[:-1], turned[:-1], turned[1:]), (points[:-1], turned[1:], points[1:])]
    if capped:
        centres = 0 * points + along[:, None, None] * axis
        parts += [(centres[0], turned[0], points[0]), (centres[-1], points[-1], turned[-1])]
    return np.concatenate([np.stack(part, -2).reshape(-1, 3, 3) for part in parts])


def save_stl(path, triangles):
    records = np.zeros(len(triangles), [("normal", "3f4"), ("corners", "(3,3)f4"), ("spare", "u2")])
    records["corners"] = triangles
    path.write_bytes(b"solid".ljust(80) + np.uint32(len(records)).tobytes() + records.tobytes())
    return path


def stl_text(triangles):
    lines = ["solid a vessel"]
    for corners in triangles.astype("f4").tolist():
        vertices = [f"vertex {x!r} {y!r} {z!r}" for x, y, z in corners]
        lines += ["facet normal 0 0 0", "outer loop", *vertices, "endloop", "endfacet"]
    return "\n".join([*lines, "endsolid a vessel\n"])


def fork(voxel=0.1):
    """A mask [z, y, x] of a stem of radius 1 and branches of 0.8 and 0.6, which the box cuts."""
    points = voxel * (np.indices(np.round(np.array([8, 3, 8]) / voxel).astype(int)).T + 0.5)
    points = points[..., ::-1] - [4, 1.5, 3]
    mask = False
    for way, radius in (([0, 0, -1], 1), ([0.4, 0, 0.84**0.5], 0.8), ([-0.4, 0, 0.84**0.5], 0.6)):
        along = np.maximum(points @ way, 0)[..., None]
        mask = mask | (np.linalg.norm(points - along * way, axis=-1) < radius)
    return np.ascontiguousarray(mask.T, "uint8")


def save_waveform(path, mean, swing, period):
    """The flow mean + swing cos(2 pi t / period), in mL/s."""
    times = np.linspace(0, period, 101)
    rows = np.column_stack([times, mean + swing * np.cos(2 * np.pi * times / period)])
    np.savetxt(path, rows, "%.9g", ",", header="time_s,flow_mL_per_s", comments="")
    return path


def womersley(alpha, shares):
    """Of one harmonic, over its mean speed: the speed at shares of the radius, and minus its slope
    at the wall."""
    b = 1j**1.5 * alpha
    mean = jv(0, b) - 2 * jv(1, b) / b
    return (jv(0, b) - jv(0, b * shares)) / mean, -b * jv(1, b) / mean


def in_tube(points, axis=TILTED):
    """The distance along the axis, and that from it."""
    along = points @ axis
    return along, np.linalg.norm(points - along[:, None] * axis, axis=1)


def read_vtu(path):
    """The arrays by name, and as `places` the points or the cells' centres that they belong to."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    grid = reader.GetOutput()
    places, data = vtk_to_numpy(grid.GetPoints().GetData()), grid.GetPointData()
    if grid.GetCellData().GetNumberOfArrays():
        corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray()).reshape(-1, 8)
        places, data = (places[corners[:, 0]] + places[corners[:, 6]]) / 2, grid.GetCellData()
    arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
    return {"places": places.astype(float)} | {a.GetName(): vtk_to_numpy(a).copy() for a in arrays}


def read_series(path):
    """Each frame's time and arrays."""
    for frame in tree.parse(path).iter("DataSet"):
        yield float(frame.get("timestep")), read_vtu(path.with_name(frame.get("file")))


def relative(found, expected):
    """The error in the norm of squares."""
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def poiseuille_drop(radius, length, flow):
    """In Pa."""
    return 8e3 * VISCOSITY * length * flow / (np.pi * radius**4)


def poiseuille_errors(out, radius, length, flow):
    """Of a steady run in a tilted tube, over its middle half: the velocity, the pressure's slope,
    and the wall's stress in the mean square and at the worst point."""
    speed = flow / (np.pi * radius**2)
    stress = 4e3 * VISCOSITY * speed / radius
    cells, wall = read_vtu(out / "flow_0000.vtu"), read_vtu(out / "wall.vtu")
    along, away = in_tube(cells["places"])
    inner = abs(along - length / 2) < length / 4
    exact = 2 * speed * (1 - (away[inner, None] / radius) ** 2) * TILTED
    slope = np.polyfit(along[inner], cells["pressure_Pa"][inner], 1)[0]
    shear = wall["wss_Pa"][abs(wall["places"] @ TILTED - length / 2) < length / 4]
    misses = np.linalg.norm(shear / stress - TILTED, axis=1)
    return {
        "velocity": relative(cells["velocity_m_per_s"][inner], exact),
        "pressure": abs(-slope * radius / (2 * stress) - 1),
        "wss": np.sqrt(np.mean(misses**2)),
        "worst wss": misses.max(),
    }


def womersley_errors(out, radius, length, mean, swing, period):
    """The same for save_waveform()'s flow: the velocity over the cycle and in its worst frame,
    against the cycle's root mean square; TAWSS; and the difference in OSI."""
    alpha = 1e-3 * radius * np.sqrt(2 * np.pi * DENSITY / (period * VISCOSITY))
    area = np.pi * radius**2
    misses, sizes = [], []
    for time, cells in read_series(out / "flow.pvd"):
        along, away = in_tube(cells["places"])
        inner = abs(along - length / 2) < length / 4
        shares = away[inner] / radius
        wave = womersley(alpha, shares)[0] * np.exp(2j * np.pi * time / period)
        exact = (2 * mean * (1 - shares**2) + swing * wave.real)[:, None] / area * TILTED
        misses.append(np.sum((cells["velocity_m_per_s"][inner] - exact) ** 2))
        sizes.append(np.sum(exact**2))
    wave = womersley(alpha, 1)[1] * np.exp(2j * np.pi * np.arange(1000) / 1000)
    stress = 1e3 * VISCOSITY * (4 * mean + swing * wave.real) / (area * radius)
    wall = read_vtu(out / "wall.vtu")
    inner = abs(wall["places"] @ TILTED - length / 2) < length / 4
    osi = (1 - abs(stress.mean()) / abs(stress).mean()) / 2
    return {
        "velocity": np.sqrt(sum(misses) / sum(sizes)),
        "worst frame": np.sqrt(max(misses) / np.mean(sizes)),
        "tawss": np.sqrt(np.mean((wall["tawss_Pa"][inner] / abs(stress).mean() - 1) ** 2)),
        "osi": np.sqrt(np.mean((wall["osi"][inner] - osi) ** 2)),
    }

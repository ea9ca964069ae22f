"""NumPy arrays and the images of SimpleITK and nibabel as scans, and fields as images."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from voxphys import _core
from voxphys._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Placement(NamedTuple):
    """Where voxels lie, in the order x, y, z. `axes` holds the direction of each.

    Without `has_unit`, millimetres are only the convention.
    """

    voxel_size_mm: list[float]
    origin_mm: list[float] | None
    axes: list[list[float]]
    has_unit: bool = False


class Volume(NamedTuple):
    """A scan in memory, which the library opens by its name. The voxels are indexed [z, y, x]."""

    name: bytes
    voxels: NDArray[Any]
    type: str
    placement: Placement | None


class NativeScan(NamedTuple):
    """The library's half of a Scan, and what results call it."""

    name: bytes
    native: _core.Scan


def _is_image(value: object) -> bool:
    sitk = sys.modules.get("SimpleITK")
    return sitk is not None and isinstance(value, sitk.Image)


def _view_of_image(name: str, image: Any) -> tuple[NDArray[Any], Placement]:
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1:
        raise InputError(f"`{name}` must be a 3-D image with one value in each voxel")
    if image.GetNumberOfPixels() == 0 or "label" in image.GetPixelIDTypeAsString():
        raise InputError(f"`{name}` holds no array of voxels")
    axes = [list(image.GetDirection()[axis::3]) for axis in range(3)]
    view = sys.modules["SimpleITK"].GetArrayViewFromImage(image)
    if view.ndim == 4:  # A vector of one component
        view = view[..., 0]
    return view, Placement(list(image.GetSpacing()), list(image.GetOrigin()), axes)


def _nibabel_placement(name: str, image: Any) -> Placement:
    """As the library places the same image when it reads it from a NIfTI file."""
    import numpy as np

    header = image.header
    unit = header.get_xyzt_units()[0] if hasattr(header, "get_xyzt_units") else "unknown"
    millimetres = {"meter": 1e3, "mm": 1.0, "micron": 1e-3}.get(unit)
    scale = millimetres or 1.0
    zooms = scale * np.abs(np.array(header.get_zooms()[:3], float))
    # Where the header has no transform, nibabel makes one up.
    is_stored = image.affine is None or np.allclose(image.affine, header.get_best_affine())
    has_codes = hasattr(header, "get_sform")
    if image.affine is None or (
        has_codes and is_stored and header["sform_code"] == header["qform_code"] == 0
    ):
        return Placement(zooms.tolist(), None, [], millimetres is not None)
    # nibabel's world runs to the right and the front, and voxphys's to the left and the back.
    columns = (scale * np.diag([-1, -1, 1]) @ image.affine[:3]).T
    steps = np.linalg.norm(columns[:3], axis=1)
    if is_stored and not np.allclose(steps, zooms, rtol=0.01, atol=0):
        raise InputError(
            f"`{name}` has two voxel sizes: {zooms.tolist()} in its header and {steps.tolist()} in "
            "its affine. Mend one, as with header.set_zooms()"
        )
    sizes = zooms if is_stored else steps
    return Placement(
        sizes.tolist(), columns[3].tolist(), columns[:3].tolist(), millimetres is not None
    )


def is_from_nibabel(value: object) -> bool:
    """Whether it is an image of nibabel's, or the `dataobj` of one."""
    nibabel = sys.modules.get("nibabel")
    return nibabel is not None and (
        isinstance(value, nibabel.spatialimages.SpatialImage) or nibabel.is_proxy(value)
    )


def _view_of_nibabel(name: str, image: Any) -> tuple[NDArray[Any], Placement | None]:
    """For an image or its `dataobj`, which nibabel indexes [x, y, z]."""
    import numpy as np

    nibabel = sys.modules["nibabel"]
    data = getattr(image, "dataobj", image)
    if nibabel.is_proxy(image):
        # It has no affine, but knows the file that does.
        path = getattr(image, "file_like", None)
        image = nibabel.load(path) if isinstance(path, str | os.PathLike) else None
    voxels = np.asanyarray(data)
    if voxels.ndim < 3 or any(extent != 1 for extent in voxels.shape[3:]):
        raise InputError(f"`{name}` must be a 3-D image, not of shape {voxels.shape}")
    is_placed = image is not None and image.shape[:3] == voxels.shape[:3]
    voxels = voxels[(..., *[0] * (voxels.ndim - 3))].T
    return voxels, _nibabel_placement(name, image) if is_placed else None


def _in_voxel_type(name: str, voxels: NDArray[Any]) -> NDArray[Any]:
    """The array itself if the library knows its type, or else a copy with the same values."""
    kind = voxels.dtype.kind
    if kind == "b":
        return voxels.view("uint8")
    if kind not in "iuf":
        raise InputError(f"`{name}` must hold real numbers, not {voxels.dtype}")
    if voxels.dtype.name in _core.voxel_types:
        return voxels.astype(voxels.dtype.name, copy=False)
    if kind == "f":
        return voxels.astype("float32" if voxels.itemsize < 4 else "float64")
    low, high = int(voxels.min()), int(voxels.max())
    if low >= 0 and high < 256:
        return voxels.astype("uint8")
    return voxels.astype("int32" if low >= -(2**31) and high < 2**31 else "float64")


def volume_of(name: str, scan: Any) -> Volume | NativeScan:
    """The scan that the option of this name was given. It must outlive the volume."""
    if isinstance(scan, NativeScan):
        return scan
    if hasattr(type(scan), "_native_scan"):
        native: NativeScan = scan._native_scan()
        return native

    import numpy as np  # Only here, since it takes longer to import than all else.

    placement = None
    if _is_image(scan):
        scan, placement = _view_of_image(name, scan)
    elif is_from_nibabel(scan):
        scan, placement = _view_of_nibabel(name, scan)
    elif not hasattr(scan, "__array__"):
        raise InputError(
            f"`{name}` must be a path, a Scan, an array or an image of SimpleITK or nibabel, "
            f"not {type(scan).__name__}"
        )
    if hasattr(scan, "mask") and np.ma.is_masked(scan):
        raise InputError(f"`{name}` has masked voxels. Give them a value, as with .filled(0)")
    voxels = np.asarray(scan)
    if voxels.ndim != 3 or voxels.size == 0:
        raise InputError(f"`{name}` must have voxels along z, y and x, not shape {voxels.shape}")
    voxels = _in_voxel_type(name, voxels)
    return Volume(f"<{name}>".encode(), voxels, voxels.dtype.name, placement)


def check_index_order(
    given: Mapping[str, object], volumes: Mapping[str, Volume | NativeScan]
) -> None:
    """Refuses a plain array beside a nibabel image, if it may run [x, y, z] as nibabel's do."""
    arrays = {name: each for name, each in volumes.items() if isinstance(each, Volume)}
    images = [name for name in arrays if is_from_nibabel(given[name])]
    for name, volume in arrays.items():
        if name in images or volume.placement is not None:
            continue
        for image in images:
            if volume.voxels.shape[::-1] == arrays[image].voxels.shape:
                raise InputError(
                    f"`{name}` is a plain array, which counts as [z, y, x], but it has the shape "
                    f"of the nibabel image `{image}`, whose arrays run [x, y, z]. If it runs "
                    f"[x, y, z], give nibabel.Nifti1Image({name}, {image}.affine) or "
                    f"voxphys.Scan({name}.T). If it runs [z, y, x], give voxphys.Scan({name})"
                )


def image_of(values: NDArray[Any], placement: Placement) -> Any:
    """A SimpleITK image of an array [z, y, x] or [z, y, x, component]."""
    import SimpleITK

    image: Any = SimpleITK.GetImageFromArray(values, isVector=values.ndim == 4)
    image.SetSpacing(placement.voxel_size_mm)
    image.SetOrigin(placement.origin_mm)
    image.SetDirection([axis[row] for row in range(3) for axis in placement.axes])
    return image

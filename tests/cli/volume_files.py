"""Scanners' headers for bare voxels, and images that VTK itself writes."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOLegacy import vtkStructuredPointsWriter
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

SHAPE = (6, 7, 9)

# Each is for uint16 voxels of 0.02 mm, and repeats keys in sections that do not count.
HEADERS = {
    "pcr": "[ImageData]\nFormat=1\n[VolumeData]\nVolume_SizeX=9\nVolume_SizeY=7\nVolume_SizeZ=6\n"
    "VoxelSizeRec=0.02\nFormat=5\n[Other]\nFormat=10\n",
    "vgi": "{volume1}\n[representation]\nsize = 9 7 6\nbitsperelement = 8\n[file1]\n"
    "SkipHeader = 0\nFileFormat = raw\nSize = 9 7 6\nName = X:\\scans\\a.vol\n"
    "Datatype = unsigned integer\nBitsPerElement = 16\n{scene}\n[resolution]\nresolution = 1\n"
    "unit = mm\n{volumeprimitive1}\n[geometry]\nresolution = 20 20 20\nunit = um\nscale = 1 1 1\n",
    "xtekct": "[XTekCT]\nVoxelsX=9\nVoxelsY=7\nVoxelsZ=6\nVoxelSizeX=0.02\nVoxelSizeY=0.02\n"
    "VoxelSizeZ=0.02\nUnits=mm\n",
}

# An ending, and the settings that differ from the writer's defaults.
VTK_FORMS = [
    ("vtk",),
    ("vtk", "SetFileTypeToBinary"),
    ("vti",),
    ("vti", "EncodeAppendedDataOff", "SetHeaderTypeToUInt64"),
    ("vti", "EncodeAppendedDataOff", "SetCompressorTypeToNone", "SetByteOrderToBigEndian"),
    ("vti", "SetDataModeToBinary", "SetByteOrderToBigEndian"),
    ("vti", "SetDataModeToBinary", "SetCompressorTypeToNone"),
    ("vti", "SetDataModeToAscii"),
]


def vtk_array(voxels, name):
    array = numpy_to_vtk(voxels.ravel(), deep=True)
    array.SetName(name)
    array.GetRange(-1)
    return array


def vtk_image(voxels, on_cells=False):
    image = vtkImageData()
    image.SetDimensions(*(np.array(voxels.shape[::-1]) + on_cells))
    image.SetSpacing(0.1, 0.2, 0.3)
    image.SetOrigin(1, 2, 3)
    data = image.GetCellData() if on_cells else image.GetPointData()
    data.SetScalars(vtk_array(voxels, "grey"))
    return image


def save_vtk(path, image, form):
    writer = vtkStructuredPointsWriter() if form[0] == "vtk" else vtkXMLImageDataWriter()
    for setting in form[1:]:
        getattr(writer, setting)()
    if form[0] == "vti":
        writer.SetBlockSize(104)
    writer.SetFileName(str(path))
    writer.SetInputData(image)
    writer.Write()
    return path

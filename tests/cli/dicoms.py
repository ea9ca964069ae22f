"""Writes DICOM files through pydicom."""

import numpy as np
import pydicom
from pydicom import uid

AXES = np.array([[0, 0.6, 0.8], [1, 0, 0], [0, 0.8, -0.6]])


def dataset(**attributes):
    data = pydicom.Dataset()
    data.update(attributes)
    return data


def write_file(path, pixels=None, syntax=uid.ExplicitVRLittleEndian, **attributes):
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": "1.2.3",
        "Modality": "CT",
        "PatientName": "PRIVATE_NAME1",
    }
    data = dataset(**{**usual, **attributes})
    data.file_meta = pydicom.dataset.FileMetaDataset()
    if pixels is not None:
        data.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
        data.update(attributes)
    if syntax == uid.RLELossless:
        data.compress(syntax)
    if syntax == uid.ExplicitVRBigEndian:
        data.PixelData = pixels.byteswap().tobytes()
    data.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(path, data, enforce_file_format=True)
    return path


def place(height, lean=0):
    return (np.array([1, 2, 3]) + height * (AXES[2] + lean * AXES[1])).round(4).tolist()


def write_series(folder, voxels, heights=(0, 0.7, 1.4), lean=0, name="im", **attributes):
    """File names and instance numbers run against the positions."""
    for i, (pixels, height) in enumerate(zip(voxels, heights, strict=True)):
        usual = {
            "ImagePositionPatient": place(height, lean),
            "ImageOrientationPatient": AXES[:2].ravel().tolist(),
            "PixelSpacing": [0.2, 0.1],
            "SliceThickness": 5,
            "InstanceNumber": 9 - i,
        }
        write_file(folder / f"{name}{9 - i}", pixels, **{**usual, **attributes})
    return folder

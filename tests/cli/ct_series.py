"""A plain CT series with one file for each slice."""

from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid


def ct_series(folder, voxels, step=0.5, padding=None):
    folder.mkdir()
    series = generate_uid()
    for number, pixels in enumerate(voxels.astype("<i2")):
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.SOPClassUID, data.SOPInstanceUID = CTImageStorage, generate_uid()
        data.SeriesInstanceUID, data.Modality, data.InstanceNumber = series, "CT", number + 1
        data.ImagePositionPatient = [10, 20, 30 + number * step]
        data.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        data.PixelSpacing = [0.5, 0.5]
        data.RescaleSlope, data.RescaleIntercept = 1, 0
        data.Rows, data.Columns = pixels.shape
        data.SamplesPerPixel, data.PhotometricInterpretation = 1, "MONOCHROME2"
        data.BitsAllocated, data.BitsStored, data.HighBit, data.PixelRepresentation = 16, 16, 15, 1
        if padding is not None:
            data.add_new("PixelPaddingValue", "SS", padding)
        data.PixelData = pixels.tobytes()
        data.save_as(folder / f"{number}.dcm", enforce_file_format=True)
    return folder

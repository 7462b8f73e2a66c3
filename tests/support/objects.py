"""DICOM objects and photos for tests, made without the code under test."""

import csv

import numpy as np
import PIL.Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from tests.support.requirements import real_data

MODALITIES = {uid.VLPhotographicImageStorage: "XC", uid.VLEndoscopicImageStorage: "ES"}


def photo_object(pixels, sop_class=uid.VLPhotographicImageStorage, **attributes):
    """A valid, uncompressed image in a study of its own. 4-D pixels make a multi-frame Secondary Capture."""
    dataset = Dataset()
    if pixels.ndim == 4:
        sop_class = uid.MultiFrameTrueColorSecondaryCaptureImageStorage
        dataset.NumberOfFrames = len(pixels)
        dataset.BurnedInAnnotation = "NO"
        if len(pixels) > 1:
            dataset.FrameIncrementPointer, dataset.FrameTime = "FrameTime", 40
    if sop_class in MODALITIES:
        dataset.AcquisitionContextSequence = []
    else:
        dataset.ConversionType = "DI"
    dataset.update(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": sop_class,
            "SOPInstanceUID": uid.generate_uid(),
            "StudyInstanceUID": uid.generate_uid(),
            "SeriesInstanceUID": uid.generate_uid(),
            "Modality": MODALITIES.get(sop_class, "OT"),
            "Manufacturer": "Test camera",
            "ImageType": ["ORIGINAL", "PRIMARY"],
            "PatientID": "TEST-1",
            "PatientName": "Test^Patient",
            "PatientBirthDate": "",
            "PatientSex": "",
            "PatientOrientation": "",
            "Laterality": "",
            "StudyDate": "20240102",
            "StudyTime": "030405",
            "StudyID": "1",
            "AccessionNumber": "",
            "ReferringPhysicianName": "",
            "SeriesNumber": 1,
            "InstanceNumber": 1,
            "LossyImageCompression": "00",
            "Rows": pixels.shape[-3],
            "Columns": pixels.shape[-2],
            "SamplesPerPixel": 3,
            "PhotometricInterpretation": "RGB",
            "PlanarConfiguration": 0,
            "BitsAllocated": 8 * pixels.itemsize,
            "BitsStored": 8 * pixels.itemsize,
            "HighBit": 8 * pixels.itemsize - 1,
            "PixelRepresentation": 0,
        }
    )
    dataset.add_new("PixelData", "OB" if pixels.itemsize == 1 else "OW", pixels.tobytes())
    dataset.update(attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
    dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def real_photo(index, size=None):
    """A validation photo and its boolean burn mask. `size` is (rows, columns)."""
    folder = real_data("burn-masks")
    with (folder / "manifest.csv").open() as manifest:
        row = [row for row in csv.DictReader(manifest) if row["split"] == "val"][index]
    with PIL.Image.open(folder / row["image"]) as photo, PIL.Image.open(folder / row["mask"]) as mask:
        size = size[::-1] if size else photo.size
        pixels = np.array(photo.convert("RGB").resize(size, PIL.Image.Resampling.BICUBIC))
        return pixels, np.array(mask.resize(size, PIL.Image.Resampling.NEAREST)) == 2

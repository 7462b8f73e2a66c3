"""A stored object for a peer that takes neither its compression nor its byte order."""

from io import BytesIO
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread, uid

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import lossy_compression, open_object, require_whole, transfer_syntax
from burnnode.dicom.unreadable import UnreadableImage, refusing
from burnnode.imaging.samples import PALETTE, RGB, YBR
from burnnode.imaging.stills import Stills

MAX_BYTES = (1 << 32) - 2  # what an uncompressed value holds
WORD_BYTES = {"OW": 2, "OF": 4, "OL": 4, "OD": 8, "OV": 8}


def read_uncompressed(path: Path) -> Dataset:
    """The whole object in uncompressed little-endian, under its own UID. Raises `UnreadableImage`.

    Colour is decoded as it is for analysis, but keeps its depth and its profile.
    """
    with open_object(path) as (header, bulk), refusing("the object"):
        require_whole(header, bulk)
        dataset = dcmread(path)
        syntax = transfer_syntax(header)
        if syntax in uid.MPEGTransferSyntaxes:
            raise UnreadableImage("a video is not sent uncompressed")
        if syntax == uid.ImplicitVRLittleEndian:
            return dataset
        if syntax == uid.ExplicitVRBigEndian:
            _swap_bytes(dataset)
        elif bulk and syntax.is_compressed:
            dataset.update(lossy_compression(header))  # the transfer syntax will no longer tell
            if text(header, "PhotometricInterpretation").upper().startswith("MONOCHROME"):
                dataset.decompress(generate_instance_uid=False)  # analysis has no reader for grey
            else:
                _decompress(dataset, Stills(header, bulk, syntax))
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        return dataset


def _swap_bytes(dataset: Dataset) -> None:
    """pydicom converts numbers, but leaves arrays as they are."""
    for element in dataset.iterall():
        if (size := WORD_BYTES.get(element.VR)) and element.value:
            if element.keyword == "PixelData":
                size = max(size, whole_number(dataset, "BitsAllocated") // 8)
            element.value = np.frombuffer(element.value, f"u{size}").byteswap().tobytes()
    dataset.set_original_encoding(False, True)


def _decompress(dataset: Dataset, stills: Stills) -> None:
    if stills.count * stills.rows * stills.columns * stills.channels * stills.bits_allocated > 8 * MAX_BYTES:
        raise UnreadableImage("uncompressed, it would be past DICOM's limit of 4 GiB")
    data = BytesIO()
    for _, samples in stills.samples(range(stills.count)):
        values, bits, model = samples.values, samples.bits, samples.model
        if model == YBR and bits == 8:  # uncompressed photos must be RGB: PS3.3 C.8.12.1.1.1
            values, model = samples.to_rgb(dataset), RGB
        data.write(np.ascontiguousarray(values, f"<u{values.itemsize}").data)
    dataset.add_new("PixelData", "OB" if values.itemsize == 1 else "OW", data.getvalue())
    dataset.PhotometricInterpretation, dataset.SamplesPerPixel = model, stills.channels
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8 * values.itemsize, bits, bits - 1
    dataset.PixelRepresentation = 0
    if model != PALETTE:
        dataset.PlanarConfiguration = 0
    if profile := stills.profile or samples.profile:
        dataset.ICCProfile = profile
    for keyword in ("ExtendedOffsetTable", "ExtendedOffsetTableLengths"):
        dataset.pop(keyword, None)

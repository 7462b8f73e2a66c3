"""Objects with a patient's identity in every place that can hold it, and the search for it."""

import base64
import struct
from io import BytesIO

import PIL.Image
from pydicom import Dataset, uid
from pydicom.datadict import DicomDictionary
from pydicom.encaps import encapsulate

from tests.support.encodings import jpeg_object, jpeg_of
from tests.support.objects import photo_object

NAME, NUMBER, BORN, DAY, TIME = "Zqxwv", "47110815", "19610723", "20230517", "134756"
ROOT = f"1.2.3.{NUMBER}"
WORDS = f"{NAME} {NUMBER}"

_BY_VR = {"DA": DAY, "DT": DAY + TIME, "TM": TIME, "UI": f"{ROOT}.9", "PN": f"{NAME}^Jörg", "IS": NUMBER}
_BY_VR |= dict.fromkeys(["AE", "LO", "LT", "SH", "ST", "UC", "UT"], WORDS) | {
    "CS": NAME.upper(),
    "DS": NUMBER,
}
_NEEDED = {"SpecificCharacterSet", "SOPClassUID", "Modality", "ImageType", "BurnedInAnnotation"}
_NEEDED |= {"ImagerPixelSpacing", "NominalScannedPixelSpacing"}


def identity(study, image):
    """Every attribute of the dictionary that takes text, but for those that describe the pixels."""
    attributes = {
        keyword: _BY_VR[vr]
        for tag, (vr, _, _, _, keyword) in DicomDictionary.items()
        if vr in _BY_VR and tag >> 16 in (0x08, 0x10, 0x12, 0x16, 0x18, 0x20, 0x32, 0x38, 0x40)
        if keyword and keyword not in _NEEDED
    }
    uids = {"StudyInstanceUID": f"{ROOT}.{study}", "SeriesInstanceUID": f"{ROOT}.{study}.1"}
    return attributes | uids | {"SOPInstanceUID": f"{ROOT}.{study}.1.{image}", "PatientBirthDate": BORN}


def planted(dataset):
    """With it in the places that are no plain attributes too."""
    dataset.preamble = WORDS.encode().ljust(128)
    dataset.file_meta.SourceApplicationEntityTitle = dataset.file_meta.ImplementationVersionName = WORDS
    dataset.private_block(0x0029, NAME, create=True).add_new(1, "OB", WORDS.encode())
    dataset.add_new(0x00284000, "LT", WORDS)
    dataset.add_new(0x60003000, "OW", WORDS.encode())  # an overlay plane
    dataset.add_new(0xFFFCFFFC, "OB", WORDS.encode())  # padding after the pixels
    for keyword in ("IconImageSequence", "AcquisitionContextSequence", "AnatomicRegionSequence"):
        item = Dataset()
        item.CodeMeaning = WORDS
        setattr(dataset, keyword, [item])
    return dataset


def planted_profile(profile):
    """In the header, in the slack of the last tag, and after the end."""
    last = 132 + 12 * (int.from_bytes(profile[128:132]) - 1) + 8
    size = struct.pack(">I", int.from_bytes(profile[last : last + 4]) + 16)
    words = WORDS.encode().ljust(16)
    start = struct.pack(">I", len(profile) + 32) + profile[4:84] + words
    return start + profile[100:last] + size + profile[last + 4 :] + words * 2


def planted_jpeg(pixels, attributes, before_end=b"", **options):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Artist] = WORDS
    stream = jpeg_of(pixels, exif=exif, comment=WORDS, xmp=WORDS.encode(), **options)
    thumbnail = jpeg_of(pixels[::8, ::8], comment=WORDS)
    segment = struct.pack(">BBH", 0xFF, 0xED, len(thumbnail) + 2) + thumbnail
    stream = stream[:2] + segment + stream[2:-2] + before_end + stream[-2:] + thumbnail + WORDS.encode()
    return planted(jpeg_object(stream, pixels, **attributes))


def planted_jpeg_2000(pixels, attributes):
    PIL.Image.fromarray(pixels).save(stream := BytesIO(), "JPEG2000", no_jp2=True, comment=WORDS)
    dataset = photo_object(pixels, **attributes)
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    dataset.PixelData = encapsulate([stream.getvalue()])
    return planted(dataset)


def traces(data, *others):
    """Which parts of the identity the bytes hold, in any case and usual encoding."""
    days = [BORN, DAY, "2023-05-17", "17 May 2023", "2023:05:17"]
    forms = {
        form
        for word in (NAME, NAME.upper(), NUMBER, "Jörg", *days, *others)
        for form in (
            *(word.encode(it) for it in ("utf-8", "latin-1", "utf-16-le", "utf-16-be", "utf-32-le")),
            word.encode().hex().encode(),
            base64.b64encode(word.encode())[:-4],
        )
        if len(form) > 4
    }
    data = data.lower()
    return sorted(form for form in forms if form.lower() in data)

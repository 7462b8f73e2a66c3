import logging
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pydicom
import pytest
from pydicom import uid
from pydicom.dataset import Dataset

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom import parser
from burnnode.dicom.attributes import text
from burnnode.dicom.header import MANUFACTURER, is_dicom, is_own_result, read_header, read_whole_header
from burnnode.dicom.unreadable import UnreadableImage
from tests.support.encodings import convert
from tests.support.objects import photo_object, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # pytest undoes the filter that header.py sets

PHOTO, _ = draw_burn(31, 41, 0)
PYDICOM_DATA = Path(pydicom.__file__).parent / "data"
COMMANDS = ["dcmconv +te", "dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmcjpeg +eb", "dcmcrle"]


@pytest.fixture
def path(tmp_path):
    return save(photo_object(PHOTO), tmp_path / "image.dcm")


def insert_before_pixels(path, element):
    data = path.read_bytes()
    at = data.index(b"\xe0\x7f\x10\x00")
    path.write_bytes(data[:at] + element + data[at:])


@pytest.mark.parametrize("command", COMMANDS)
def test_header_is_read_without_pixels(path, command):
    converted = convert(path, command)
    dataset = read_whole_header(converted)
    assert (text(dataset, "PatientName"), text(dataset, "Rows")) == ("Test^Patient", "31")
    assert dataset.file_meta.TransferSyntaxUID == pydicom.dcmread(converted).file_meta.TransferSyntaxUID
    assert "PixelData" not in dataset


@pytest.mark.parametrize("command", COMMANDS)
def test_file_cut_anywhere_in_the_image_is_not_whole(path, command):
    data = convert(path, command).read_bytes()
    for length in [*range(500, len(data) - 1, 37), len(data) - 2]:
        path.write_bytes(data[:length])
        with pytest.raises(UnreadableImage, match="cut short"):
            read_whole_header(path)


def test_pixel_data_too_short_for_its_frames_is_not_whole(path):
    save(photo_object(PHOTO, NumberOfFrames=2), path)
    assert read_header(path).NumberOfFrames == 2
    with pytest.raises(UnreadableImage, match="3,814 bytes of the 7,626"):
        read_whole_header(path)


def test_report_and_pdf_are_whole_without_pixels(path):
    assert text(read_whole_header(PYDICOM_DATA / "test_files" / "test-SR.dcm"), "Modality") == "SR"
    pdf = photo_object(PHOTO, uid.EncapsulatedPDFStorage, EncapsulatedDocument=b"%PDF" * 99)
    del pdf[0x0028_0000:0x0029_0000], pdf.PixelData
    assert read_whole_header(save(pdf, path)).SOPClassUID == uid.EncapsulatedPDFStorage


@pytest.mark.parametrize("content", [b"", b"a letter" * 99])
def test_other_files_are_not_dicom(path, content):
    path.write_bytes(content)
    assert not is_dicom(path)
    with pytest.raises(UnreadableImage, match="not a DICOM file"):
        read_header(path)


@pytest.mark.parametrize(
    ("term", "written", "name"),
    [
        ("ISO_IR 100", "ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 144", "ISO IR 144", "Иванов^Пётр"),
        ("ISO_IR 192", "ISO_IR 192", "Nguyễn^Đức"),
        ("ISO_IR 192", "ISO_IR192 ", "Nguyễn^Đức"),
        ("ISO_IR 192", "iso-ir 192", "Nguyễn^Đức"),
        ("ISO_IR 192", "UTF-8     ", "Nguyễn^Đức"),
        ("ISO_IR 100", "NONSENSE 1", "Müller^Zoë"),
        ("GB18030", "GB18030", "Wang^XiaoDong=王^小东"),
        ("\\ISO 2022 IR 87", "\\ISO_2022_IR_87", "Yamada^Tarou=山田^太郎"),
    ],
)
def test_name_is_decoded_under_its_character_set(path, term, written, name):
    save(photo_object(PHOTO, SpecificCharacterSet=term, PatientName=name), path)
    path.write_bytes(path.read_bytes().replace(term.encode(), written.encode()))
    assert text(read_header(path), "PatientName") == name


@pytest.mark.parametrize(
    "file", sorted((PYDICOM_DATA / "charset_files").glob("*.dcm")), ids=lambda file: file.name
)
def test_pydicom_character_set_files_keep_their_names(file):
    ours, theirs = read_header(file), pydicom.dcmread(file)
    if "PatientName" not in theirs:
        ours, theirs = (dataset.RequestedProcedureCodeSequence[0] for dataset in (ours, theirs))
    assert text(ours, "PatientName") == str(theirs.PatientName) != ""


def test_text_is_empty_for_what_is_absent_or_malformed(path):
    data = path.read_bytes().replace(b"\x28\x00\x10\x00US", b"\x28\x00\x10\x00FD")
    path.write_bytes(data)
    dataset = read_header(path)
    for keyword in ("Rows", "BodyPartExamined", "PatientSex", "AcquisitionContextSequence"):
        assert text(dataset, keyword) == ""
    assert text(dataset, "ImageType") == "ORIGINAL\\PRIMARY"


def test_bad_values_reach_neither_log_nor_terminal(path):
    save(photo_object(PHOTO, PatientID="SECRET-X", StudyInstanceUID="1.2.999"), path)
    path.write_bytes(
        path.read_bytes().replace(b"SECRET-X", b"SECRET\xff\xff").replace(b"1.2.999", b"1.2.099")
    )
    script = (
        f"import logging, sys; logging.basicConfig(level={logging.DEBUG}); import burnnode.dicom.header as h;"
        "d = h.read_header(sys.argv[1]); str(d); print(h.text(d, 'StudyInstanceUID'))"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1.2.099\n", "")


def nested(depth, undefined_length):
    content = b""
    for _ in range(depth):
        item = struct.pack("<HHL", 0xFFFE, 0xE000, len(content)) + content
        if undefined_length:
            item += struct.pack("<HHL", 0xFFFE, 0xE0DD, 0)
        content = (
            struct.pack("<HH4sL", 0x40, 0xA730, b"SQ", 2**32 - 1 if undefined_length else len(item)) + item
        )
    return content


@pytest.mark.parametrize("undefined_length", [False, True])
@pytest.mark.parametrize("depth", [parser.MAX_NESTING + 1, 2000])
def test_nesting_is_limited(path, depth, undefined_length):
    insert_before_pixels(path, nested(parser.MAX_NESTING, undefined_length))
    assert len(read_whole_header(path).ContentSequence) == 1
    insert_before_pixels(path, nested(depth, undefined_length))
    with pytest.raises(UnreadableImage, match="nested past the limit"):
        read_whole_header(path)


def test_attribute_that_claims_gigabytes_is_refused(path):
    insert_before_pixels(path, struct.pack("<HH4sL", 0x41, 0x1000, b"OB", 2**32 - 2))
    with pytest.raises(UnreadableImage, match="limit of 64 MiB"):
        read_header(path)


def test_number_of_attributes_is_limited(path, monkeypatch):
    monkeypatch.setattr(parser, "MAX_HEADER_READS", 1000)
    items = struct.pack("<HHL", 0xFFFE, 0xE000, 0) * 1000
    insert_before_pixels(path, struct.pack("<HH4sL", 0x40, 0xA730, b"SQ", len(items)) + items)
    with pytest.raises(UnreadableImage, match="more attributes"):
        read_header(path)


def test_inflating_is_limited(path, monkeypatch):
    monkeypatch.setattr(parser, "MAX_INFLATED_BYTES", 1 << 20)
    data = convert(path, "dcmconv +td").read_bytes()
    meta = data[: 144 + int.from_bytes(data[140:144], "little")]
    path.write_bytes(meta + zlib.compress(bytes(2 << 20), wbits=-zlib.MAX_WBITS))
    with pytest.raises(UnreadableImage, match="inflates past the limit"):
        read_header(path)


@pytest.mark.parametrize(
    ("manufacturer", "sop_class", "image_type", "ours"),
    [
        (MANUFACTURER, uid.SegmentationStorage, "", True),
        (MANUFACTURER, uid.ComprehensiveSRStorage, "", True),
        (MANUFACTURER, uid.SecondaryCaptureImageStorage, "DERIVED\\SECONDARY", True),
        (MANUFACTURER, uid.VLPhotographicImageStorage, "ORIGINAL\\PRIMARY", False),
        ("Another", uid.SecondaryCaptureImageStorage, "DERIVED\\SECONDARY", False),
    ],
)
def test_only_our_results_are_our_own(manufacturer, sop_class, image_type, ours):
    dataset = Dataset()
    dataset.update({"Manufacturer": manufacturer, "SOPClassUID": sop_class, "ImageType": image_type})
    assert is_own_result(dataset) == ours

"""Headers as senders really write them, all the way through the shared node."""

import pytest
from pydicom import Dataset, uid

from tests.support.archive import words_of
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.studies import study_of

TYPE_2 = ["PatientID", "PatientName", "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID"]


def results_of(node, pacs, *sources):
    assert node.push(*sources) == [0] * len(sources)
    node.wait_for(sources[0], "delivered")
    return pacs.of(sources[0])


def test_missing_attributes_give_results_all_the_same(node, pacs):
    source = photo_object(picture())
    for keyword in [*TYPE_2, "AccessionNumber", "Modality", "SeriesNumber", "InstanceNumber"]:
        delattr(source, keyword)
    assert len(results_of(node, pacs, source)) == 4


@pytest.mark.filterwarnings("ignore")
def test_malformed_attributes_give_results_all_the_same(node, pacs):
    odd = {"PatientSex": "U", "PatientBirthDate": "00000000", "StudyTime": "12:00:00", "Modality": "xc"}
    source = photo_object(picture(), BodyPartExamined="FUß", SpecificCharacterSet="ISO_IR 100", **odd)
    assert len(results_of(node, pacs, source)) == 4


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Åström^Søren"),
        ("ISO_IR 192", "Nguyễn^Thị"),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎"),
        ("GB18030", "Wang^XiaoDong=王^小东"),
    ],
)
def test_results_carry_the_same_name(node, pacs, character_set, name):
    source = photo_object(picture(), SpecificCharacterSet=character_set, PatientName=name)
    assert {str(result.PatientName) for result in results_of(node, pacs, source)} == {name}


@pytest.mark.filterwarnings("ignore")
def test_uid_with_a_leading_zero_is_referenced_unchanged(node, pacs):
    source = photo_object(picture(), SOPInstanceUID="1.2.3.04.5", StudyInstanceUID="1.2.3.004")
    assert all("1.2.3.04.5" in words_of(result) for result in results_of(node, pacs, source))


def test_portrait_landscape_and_a_pdf_in_one_study_give_each_photo_its_result(node, pacs):
    landscape, portrait, document = study_of(picture(), picture(rows=65, columns=47), picture())
    pdf = Dataset({element.tag: element for element in document if element.tag.group < 0x28})
    pdf.file_meta = document.file_meta
    pdf.SOPClassUID, pdf.EncapsulatedDocument = uid.EncapsulatedPDFStorage, b"%PDF-1.4"
    results = results_of(node, pacs, landscape, pdf, portrait)
    assert sorted((it.Rows, it.Columns) for it in results if it.Modality == "SEG") == [(48, 64), (65, 47)]


def test_grey_image_sent_to_a_colour_analyzer_is_refused_with_the_cause(node, pacs):
    source = photo_object(picture(), SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2")
    node.push(source, called="MOODY")
    [report] = pacs.wait_for(source, 1)
    assert "grey" in words_of(report)

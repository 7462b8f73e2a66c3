"""From C-STORE to the PACS, on the shared node."""

import copy

import numpy as np
import pytest
from pydicom import uid

from tests.support.archive import text_reports, words_of
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.studies import study_of


def test_photo_returns_seg_two_reports_and_overlay(node, pacs):
    source = photo_object(picture())
    node.push(source)
    node.wait_for(source, "delivered")
    assert len(pacs.of(source)) == 4
    assert len(pacs.of(source, "SR")) == 2
    assert pacs.of(source, "SEG")[0].pixel_array.sum() == 12 * 16


def test_each_frame_of_a_multi_frame_capture_is_outlined(node, pacs):
    source = photo_object(np.stack([picture(seed=1), picture(seed=2)]))
    node.push(source)
    node.wait_for(source, "delivered")
    assert len(pacs.of(source, "SEG")) == 2


def test_resent_image_is_analyzed_once(node, pacs):
    source = photo_object(picture())
    through_a_pacs = copy.deepcopy(source)
    through_a_pacs.InstitutionName = "Added on the way"
    assert node.push(source, source) + node.push(through_a_pacs) == [0, 0, 0]
    assert node.wait_for(source, "delivered").images == 1
    assert len(pacs.of(source, "SEG")) == 1


def test_same_uid_with_other_pixels_is_kept_and_flagged(node, pacs):
    source = photo_object(picture())
    twin = copy.deepcopy(source)
    twin.PixelData = picture(seed=1).tobytes()
    node.push(source, twin)
    study = node.wait_for(source, "delivered")
    assert study.images == 2
    assert "same SOP Instance UID" in study.remarks[0]


def test_copy_that_a_pacs_compressed_without_loss_is_the_same_image(node, pacs):
    source = photo_object(picture())
    compressed = copy.deepcopy(source)
    compressed.compress(uid.RLELossless, generate_instance_uid=False)
    assert node.push(source) + node.push(compressed) == [0, 0]
    assert node.wait_for(source, "delivered").images == 1


def test_resend_that_decodes_to_other_colours_is_kept_and_analyzed(node, pacs):
    corrected = photo_object(picture())
    wrong = copy.deepcopy(corrected)
    wrong.PhotometricInterpretation = "YBR_FULL"
    node.push(wrong, corrected)
    node.wait_for(corrected, "delivered")
    overlays = [it for it in pacs.of(corrected) if it.SOPClassUID == uid.SecondaryCaptureImageStorage]
    assert len(overlays) == 2


@pytest.mark.parametrize("other_id", ["OTHER", "UNKNOWN"])
def test_two_patients_in_one_study_never_share_a_report(node, pacs, other_id):
    first, second = study_of(picture(), picture(seed=1), PatientID="UNKNOWN")
    second.PatientID, second.PatientName = other_id, "Other^Patient"
    node.push(first, second)
    node.wait_for(first, "delivered")
    for source, stranger in [(first, second), (second, first)]:
        results = [result for result in pacs.of(source) if result.PatientName == source.PatientName]
        assert len(results) == 4
        assert all(stranger.SOPInstanceUID not in words_of(result) for result in results)


def test_only_the_reports_wait_while_an_association_holds_it(node, pacs):
    first, second, third = study_of(picture(), picture(seed=1), picture(seed=2))
    with node.association([first]) as paused:
        paused.send_c_store(first)
        node.push(second)
        # A later study going all the way shows that the quiet time has passed.
        node.push(later := photo_object(picture()))
        node.wait_for(later, "delivered")
        assert sorted(it.Modality for it in pacs.of(first)) == ["OT", "OT", "SEG", "SEG"]
        paused.send_c_store(third)
    node.wait_for(first, "delivered")
    assert len(pacs.of(first, "SEG")) == 3
    assert len(text_reports(pacs.of(first))) == 1


def test_late_image_adds_its_results_and_a_report_that_cites_the_first(node, pacs):
    first, late = study_of(picture(), picture(seed=1))
    for source in (first, late):
        node.push(source)
        node.wait_for(source, "delivered")
    original, revised = text_reports(pacs.of(first))
    assert len(pacs.of(first, "SEG")) == 2
    assert original.SOPInstanceUID in words_of(revised.PredecessorDocumentsSequence[0])
    assert first.SOPInstanceUID in words_of(revised)


def test_nothing_outlined_and_failure_reach_the_pacs_as_reports(node, pacs):
    blank, crashing = study_of(np.full((48, 64, 3), 128, np.uint8), picture("segfault"))
    node.push(blank, crashing)
    node.wait_for(blank, "failed")
    words = words_of(text_reports(pacs.of(blank))[0]).lower()
    assert "nothing outlined" in words
    assert "could not be analyzed, because: moody: crashed" in words
    assert not pacs.of(blank, "SEG")


def test_own_results_sent_back_are_accepted_and_never_analyzed(node, pacs):
    source = photo_object(picture())
    node.push(source)
    node.wait_for(source, "delivered")
    assert node.push(*pacs.of(source), called="MOODY") == [0] * 4
    study = node.wait_for(source, "delivered")
    assert (study.images, study.remarks) == (1, [])
    assert node.log.count(f"study {study.id}, image") == 6  # five arrivals and one analysis
    assert len(pacs.of(source)) == 4


def test_unrouted_object_is_kept_and_listed_with_the_reason(node):
    source = photo_object(picture(), uid.VLEndoscopicImageStorage, Modality="ES", BodyPartExamined="COLON")
    assert node.push(source) == [0]
    assert "it is endoscopy" in node.command("status").stdout


def test_log_holds_no_patient_identity(node):
    source = photo_object(picture("raise"), PatientName="Zebulon^Quux", PatientID="ID-7731")
    node.push(source)
    node.wait_for(source, "failed")
    assert not [word for word in ("Zebulon", "ID-7731", source.StudyInstanceUID) if word in node.log]

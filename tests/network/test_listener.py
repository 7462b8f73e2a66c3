import subprocess

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, build_context
from pynetdicom.sop_class import Verification
from sqlalchemy import select

from burnnode.config import Sender
from burnnode.network.listener import Origin, is_allowed
from burnnode.store.tables import Version
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object, save
from tests.support.requirements import program


def kept_copies(node, source):
    with node.store() as store, store.reading() as session:
        digests = session.scalars(select(Version.digest).filter_by(sop_instance_uid=source.SOPInstanceUID))
        return [dcmread(store.files.path(digest)) for digest in digests]


def echo(node, calling):
    association = AE(calling).associate("127.0.0.1", node.port, [build_context(Verification)])
    try:
        return association.is_established and association.send_c_echo().Status == 0
    finally:
        association.release()


def test_echo_is_answered(node):
    assert echo(node, "ANYONE")


@pytest.mark.parametrize(
    "sop_class",
    [uid.SecondaryCaptureImageStorage, uid.VLPhotographicImageStorage, uid.VLEndoscopicImageStorage],
)
def test_success_means_that_the_object_is_on_disk_and_recorded(node, sop_class):
    source = photo_object(picture(), sop_class)
    assert node.push(source) == [0]
    assert [copy.PixelData for copy in kept_copies(node, source)] == [source.PixelData]


def test_each_kept_file_names_its_own_instance_in_its_meta_information(node):
    sources = [photo_object(picture(), SOPInstanceUID=it) for it in ("2.25.71", "2.25.72", "2.25.731")]
    assert node.push(*sources, called="KEEP") == [0] * 3
    for source in sources:
        [copy] = kept_copies(node, source)
        assert copy.file_meta.MediaStorageSOPInstanceUID == source.SOPInstanceUID


def test_uid_that_is_too_long_gets_a_status_and_stays_out_of_the_log(node):
    source = photo_object(picture(), SOPInstanceUID="2.25." + "4" * 63)
    assert node.push(source, photo_object(picture()), called="KEEP") == [0xC000, 0]
    assert "UID is longer than 64" in node.log
    assert "44444444" not in node.log


def test_object_with_too_few_pixels_is_refused_with_the_cause(node):
    source = photo_object(picture())
    source.PixelData = source.PixelData[:1000]
    with node.association([source]) as association:
        answer = association.send_c_store(source)
    assert answer.Status == 0xC000
    assert "1,000 bytes" in answer.ErrorComment
    assert not kept_copies(node, source)


def test_object_without_a_study_is_refused(node):
    source = photo_object(picture())
    del source.StudyInstanceUID
    assert node.push(source) == [0xC000]


def test_only_listed_senders_may_connect(tmp_path):
    senders = [{"ae_title": "PACS", "host": "127.0.0.0/8"}, {"ae_title": "FAR", "host": "192.0.2.1"}]
    with Node(tmp_path, senders=senders) as guarded:
        assert [echo(guarded, title) for title in ("PACS", "STRANGER", "FAR")] == [True, False, False]


@pytest.mark.parametrize(
    ("title", "address", "allowed"),
    [
        ("WARD1", "192.0.2.9", True),
        ("WARD1", "::ffff:192.0.2.9", True),
        ("WARD1", "192.0.3.9", False),
        ("OTHER", "192.0.2.9", False),
        ("LOCAL", "127.0.0.1", True),
    ],
)
def test_title_and_address_must_both_fit(title, address, allowed):
    senders = [Sender(ae_title="WARD*", host="192.0.2.0/24"), Sender(ae_title="LOCAL", host="localhost")]
    assert is_allowed(Origin(title, "BURNNODE", address), senders) is allowed


@pytest.mark.parametrize("pdu_bytes", [4096, 16384, 131072])
def test_object_in_many_fragments_arrives_bit_for_bit(node, tmp_path, pdu_bytes):
    source = photo_object(picture(rows=600, columns=803))
    command = [
        program("storescu"),
        "--max-send-pdu",
        str(pdu_bytes),
        "-aec",
        "KEEP",
        "127.0.0.1",
        str(node.port),
    ]
    subprocess.run([*command, save(source, tmp_path / "a.dcm")], check=True)
    assert [copy.PixelData for copy in kept_copies(node, source)] == [source.PixelData]


def test_syntax_that_can_be_decoded_is_preferred(node):
    offer = build_context(uid.VLPhotographicImageStorage, [uid.JPEG2000MC, uid.ExplicitVRLittleEndian])
    association = AE().associate("127.0.0.1", node.port, [offer])
    association.release()
    assert association.accepted_contexts[0].transfer_syntax == [uid.ExplicitVRLittleEndian]

"""Real senders push a real photo, and Orthanc receives valid results."""

import subprocess

import pytest

from burnnode.routing import OWN_RESULT
from tests.support import dciodvfy
from tests.support.node import Node
from tests.support.objects import photo_object, real_photo, save
from tests.support.requirements import program


@pytest.fixture(scope="module")
def node(orthanc, tmp_path_factory):
    """With the analyzers that ship, as a user starts it."""
    destination = {"name": "pacs", "ae_title": orthanc.aet, "host": "127.0.0.1", "port": orthanc.dicom_port}
    shipped = {"burn_analyzers": ["dense", "bam", "tensor"]}
    with Node(tmp_path_factory.mktemp("node"), shipped, destinations=[destination]) as running:
        yield running


def valid_results(node, orthanc, source, folder):
    node.wait_for(source, "delivered")
    query = {"StudyInstanceUID": source.StudyInstanceUID, "Manufacturer": "burnnode"}
    assert [error for path in orthanc.download(folder, **query) for error in dciodvfy.errors(path)] == []
    return orthanc.instances(**query)


@pytest.mark.parametrize("title", ["TENSOR", "BAM", "DENSE"])
def test_storescu_pushes_a_jpeg_photo_to_each_analyzer(node, orthanc, tmp_path, title):
    pixels, burn = real_photo(1, (601, 803))
    source = photo_object(pixels)
    subprocess.run(
        [program("dcmcjpeg"), "+eb", "+un", save(source, tmp_path / "a"), tmp_path / "b"], check=True
    )
    subprocess.run(
        [program("storescu"), "-xy", "-aec", title, "127.0.0.1", str(node.port), tmp_path / "b"], check=True
    )
    [seg] = [it for it in valid_results(node, orthanc, source, tmp_path / "results") if it.Modality == "SEG"]
    assert title.lower() in seg.SegmentSequence[0].SegmentAlgorithmName
    assert (seg.pixel_array.astype(bool) & burn).sum() > 0.3 * burn.sum()


def test_orthanc_forwards_a_study_and_later_our_own_results(node, orthanc, tmp_path):
    source = photo_object(real_photo(2, (480, 640))[0])
    orthanc.upload(save(source, tmp_path / "a.dcm"))
    orthanc.add_modality("node", "BURNNODE", node.port)
    orthanc.forward(source.StudyInstanceUID, "node")
    results = valid_results(node, orthanc, source, tmp_path / "results")
    assert sorted(it.Modality for it in results if it.Modality in ("SEG", "SR")) == ["SEG", "SR", "SR"]

    orthanc.forward(source.StudyInstanceUID, "node")
    assert node.wait_for(source, "delivered").images == 1
    assert node.log.count(OWN_RESULT) == len(results)
    assert orthanc.count(StudyInstanceUID=source.StudyInstanceUID) == 1 + len(results)

"""A Secondary Capture that says little is routed by what `dense` sees in it."""

import re

import pytest
from pydicom import uid

import burnnode
from tests.support.airway import real_frames
from tests.support.node import Node
from tests.support.objects import photo_object, real_photo, save


@pytest.fixture(scope="module")
def captures(backbone):
    """Each with the analyzers that must get it."""
    skin, airway = real_photo(0)[0], real_frames()[-1]
    return [
        (photo_object(pixels, uid.SecondaryCaptureImageStorage, StudyDescription=words), analyzers)
        for pixels, words, analyzers in [
            (skin, "Burns and airway", ["dense"]),
            (airway, "Burns and airway", ["inhalation"]),
            (skin, "Bronchoscopy", ["dense"]),
            (airway, "", []),
        ]
    ]


def test_node_routes_by_the_pixels_and_a_resend_changes_nothing(captures, tmp_path):
    with Node(tmp_path, {"burn_analyzers": ["dense"]}) as node:
        for _ in range(2):
            node.push(*(source for source, _ in captures))
            studies = [node.wait_for(source, "analyzed", "kept") for source, _ in captures]
            assert [study.analyzers for study in studies] == [analyzers for _, analyzers in captures]
    assert len(re.findall(r" in [\d.]+ s", node.log)) == 3


def test_files_are_routed_in_the_same_way(captures, tmp_path):
    paths = [save(source, tmp_path / f"{number}.dcm") for number, (source, _) in enumerate(captures)]
    lines = burnnode.analyze(paths, tmp_path / "out")
    assert [[line.analyzer] if line.analyzer else [] for line in lines] == [it for _, it in captures]

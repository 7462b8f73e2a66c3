import numpy as np
import PIL.Image
import pytest

from burnnode.api import Tissue
from burnnode.research.evaluation.laser_doppler import PALETTE, Palette, PoorAlignment, align, read_landmarks
from burnnode.research.metrics import overlap
from tests.support.scans import SCAN_COLOURS, draw_scene


@pytest.fixture
def aligned(tmp_path):
    def run(scan, tissues, landmarks=None):
        PIL.Image.fromarray(scan).save(tmp_path / "scan.png")
        return align(tmp_path / "scan.png", Palette({}), tissues, landmarks)

    return run


def assert_recovers(scan, scene, zoom=1):
    truth = scene.potentials.repeat(zoom, axis=0).repeat(zoom, axis=1)
    found = scan.potentials(truth > 0)
    assert not (found["all"] & (truth == 0)).any()
    for value, name in enumerate(PALETTE, 1):
        assert overlap(truth == value, found[name])["dice"] > 0.8


@pytest.mark.parametrize(("turn", "zoom", "binary"), [(33, 0.6, False), (197, 0.9, True)])
def test_a_turned_and_squeezed_scan_is_aligned_without_landmarks(aligned, turn, zoom, binary):
    scene = draw_scene(turn, turn, zoom, squeeze=0.9)
    tissues = np.where(scene.potentials, Tissue.BURN, Tissue.NOT_BURN) if binary else scene.tissues
    scan = aligned(scene.scan, tissues.astype(np.uint8))
    assert_recovers(scan, scene)
    assert_recovers(scan, scene, zoom=3)


@pytest.mark.parametrize("other", [1, 2])
def test_the_scan_of_another_burn_is_not_scored(aligned, other):
    with pytest.raises(PoorAlignment, match="give landmarks"):
        aligned(draw_scene(other).scan, draw_scene(0).tissues)


def test_a_round_burn_needs_landmarks(aligned):
    burn = np.hypot(*(np.mgrid[:80, :80] - 40)) < 20
    with pytest.raises(PoorAlignment, match="no one position"):
        aligned(SCAN_COLOURS[np.where(burn, 1, 3)].astype(np.uint8), burn + np.uint8(Tissue.SKIN))


@pytest.mark.parametrize(("count", "squeeze"), [(3, 1), (4, 0.7)])
def test_landmarks_align_a_scan(aligned, count, squeeze):
    scene = draw_scene(0, squeeze=squeeze)
    assert_recovers(aligned(scene.scan, scene.tissues, scene.landmarks(count)), scene)


def test_landmarks_that_disagree_or_miss_the_burn_are_not_scored(aligned):
    scene = draw_scene(0)
    in_scan, in_photo = scene.landmarks()
    with pytest.raises(PoorAlignment, match="disagree"):
        aligned(scene.scan, scene.tissues, (in_scan[::-1], in_photo))
    with pytest.raises(PoorAlignment, match="readings for only"):
        aligned(scene.scan, scene.tissues, (in_scan, in_photo + 80))


def test_landmarks_are_read_however_they_are_punctuated():
    scan, photo = read_landmarks({"ldi_points": "1 2; 3.5 4; 5 6", "photo_points": "(1,2) (35e-1,4) (5,6)"})
    assert scan.tolist() == photo.tolist() == [[1, 2], [3.5, 4], [5, 6]]
    with pytest.raises(ValueError, match="6 and 0 numbers"):
        read_landmarks({"ldi_points": "1 2; 3 4; 5 6"})


def test_a_palette_can_be_changed_and_greys_are_no_reading():
    colours = np.array([[(250, 0, 0), (0, 250, 0), (0, 0, 0), (255, 255, 255), (0, 0, 140)]], np.uint8)
    assert Palette({}).classify(colours).tolist() == [[1, 2, 0, 0, 3]]
    assert Palette({"under-14": "#0f0", "14-21": "red, orange"}).classify(colours).tolist() == [
        [2, 1, 0, 0, 3]
    ]

"""From a recorder's frame to what the network sees."""

from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import burnnode as bn
from burnnode_plugins.inhalation import Inhalation, field, nclahe, quality, views
from tests.support.airway import SOOT, injured, on_screen, real_frames

SHAPES = ["circle", "octagon", "square"]
HALVES = [np.s_[:, :256], np.s_[:, 256:], np.s_[:256], np.s_[256:]]


def compressed(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR)


def dark_share(seen):
    return (seen.pixels[seen.inside].max(axis=1) < 45).mean()


def sharpness(frame):
    return quality.require_usable(field.without_lettering(field.crop(frame)))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("border", [0, 16, (10, 20, 90)])
def test_border_and_text_are_cropped_away(shape, border):
    screen, inside = on_screen(real_frames()[13], shape, border)
    seen = field.crop(compressed(screen))
    assert min(seen.inside.shape) > 0.98 * field.SIDE
    assert seen.inside.mean() == pytest.approx(inside.sum() / 500**2, abs=0.03)
    assert seen.pixels[seen.inside].mean(axis=0) == pytest.approx(screen[inside].mean(axis=0), abs=2)


def test_other_text_beside_the_field_changes_no_pixel_of_it():
    first, second = (field.crop(on_screen(real_frames()[13], text=it)[0]) for it in ("Grade 1", "SEVERE 06"))
    assert np.array_equal(first.pixels, second.pixels)


def test_text_on_the_field_is_painted_over():
    frame = real_frames()[16]
    lettered = frame.copy()
    cv2.putText(lettered, "SEVERE 12:00", (40, 250), (255, 255, 255), cv2.FontFace("sans"), 36)
    letters = (lettered != frame).any(axis=2)
    cleaned = field.without_lettering(field.crop(lettered)).pixels
    assert np.abs(lettered.astype(int) - frame)[letters].mean() > 80
    assert np.abs(cleaned.astype(int) - frame)[letters].mean() < 15


def test_real_frames_are_kept_whole_and_none_is_skipped():
    for frame in real_frames()[::2]:
        assert field.crop(frame).inside.sum() == 512**2
        assert sharpness(frame) > quality.MIN_SHARPNESS


@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize(
    ("shape", "soot"),
    [*((shape, SOOT) for shape in [*SHAPES, None]), ("circle", 0), ("octagon", 0), (None, 0)],
)
def test_frame_that_is_half_soot_keeps_its_soot_and_is_not_skipped(half, shape, soot):
    frame = real_frames()[13].copy()
    frame[half] = soot
    frame = compressed(on_screen(frame, shape)[0] if shape else frame)
    assert dark_share(field.crop(frame)) == pytest.approx(0.5, abs=0.05)
    assert sharpness(frame) > quality.MIN_SHARPNESS


def test_straight_edge_of_soot_on_soft_frames_is_not_taken_for_a_streak():
    for frame in real_frames()[1::6]:
        soft = cv2.GaussianBlur(frame, (0, 0), 1.5)
        soft[HALVES[0]] = SOOT
        assert sharpness(soft) > quality.MIN_SHARPNESS


def test_frame_that_is_nine_tenths_soot_is_not_dark():
    frame = injured(real_frames()[13], degree=8.5)
    assert dark_share(field.crop(on_screen(frame)[0])) > 0.85
    assert sharpness(on_screen(frame)[0]) > quality.MIN_SHARPNESS


@pytest.mark.parametrize("shape", ["circle", None])
@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("dark", lambda frame: frame // 20),
        ("dark", np.zeros_like),
        ("washed out", lambda frame: frame // 6 + 210),
        ("blurred", lambda frame: cv2.GaussianBlur(frame, (0, 0), 6)),
    ],
)
def test_useless_frame_is_skipped_with_its_reason(shape, reason, spoil):
    frame = spoil(real_frames()[22])
    with pytest.raises(bn.CannotAnalyze, match=reason):
        sharpness(compressed(on_screen(frame, shape)[0] if shape else frame))


def test_most_frames_from_a_moving_scope_are_skipped():
    kept = []
    for frame in real_frames()[4::6]:
        with suppress(bn.CannotAnalyze):
            kept.append(sharpness(compressed(on_screen(cv2.blur(frame, (45, 1)))[0])))
    assert len(kept) <= 3


def test_enhancing_stretches_the_contrast_and_keeps_the_colour():
    dull = field.crop(real_frames()[13] // 2 + 40)
    before, after = (cv2.cvtColor(it.pixels, cv2.COLOR_RGB2YCrCb) for it in (dull, nclahe.enhance(dull)))
    assert after[..., 0].std() > 2 * before[..., 0].std()
    assert np.abs(after[..., 1:].astype(int) - before[..., 1:]).mean() < 1


def test_augmentation_rotates_and_scales_but_never_reflects():
    pixels = np.zeros((128, 128, 3), np.uint8)
    pixels[60:68, 60:68, 0] = pixels[60:68, 84:92, 1] = pixels[84:92, 60:68, 2] = 255
    rng, arms = np.random.default_rng(0), []
    for _ in range(40):
        view = views.augmented(field.Field(pixels, np.ones((128, 128), bool)), 128, rng).pixels
        corner, right, down = (np.argwhere(view[..., c] > 127).mean(axis=0) @ [1j, 1] for c in range(3))
        assert ((down - corner) / (right - corner)).imag > 0
        arms.append(right - corner)
    assert np.ptp(np.angle(arms)) > 5
    assert np.ptp(np.abs(arms)) > 4


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 300), st.integers(0, 300))
def test_any_picture_gives_a_result_or_a_reason(rows, columns, top, left):
    pixels = np.random.default_rng(0).integers(0, 256, (rows, columns, 3), np.uint8)
    pixels[: top % rows], pixels[:, : left % columns] = 0, 0
    try:
        outcome = Inhalation().analyze(bn.Image(pixels, "bronchoscopy")).notes[0]
    except bn.CannotAnalyze as error:
        outcome = str(error)
    assert outcome.startswith(("Not graded", "the frame is"))

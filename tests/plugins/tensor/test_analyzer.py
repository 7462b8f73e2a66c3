"""Both variants, with the shipped model."""

import subprocess
import sys

import cv2
import numpy as np
import pydantic
import pytest
from scipy import ndimage

import burnnode as bn
from burnnode.api import dice
from burnnode.demo.synthetic import draw_burn
from burnnode_plugins import documents, extra_data, negatives
from burnnode_plugins.tensor import SHIPPED_MODEL, Tensor
from tests.plugins.tensor import plain
from tests.support.outlines import burn_in, loaded, mean_dice
from tests.support.requirements import real_data

SOURCES = ["cielab", "pca", "ica"]


@pytest.fixture(scope="module")
def ours():
    return loaded(Tensor)


@pytest.fixture(scope="module")
def paper():
    return loaded(Tensor, variant="paper")


@pytest.fixture(scope="module", params=["ours", "paper"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def outlines(ours, traced):
    return [burn_in(pixels, ours) for pixels, _ in traced]


def test_default_reaches_its_accuracy_floor(traced, outlines):
    assert mean_dice(outlines, traced) > 0.743


@pytest.mark.parametrize("source", ["tucker", *SOURCES])
def test_paper_beats_calling_everything_a_burn(traced, source):
    analyzer = loaded(Tensor, variant="paper", source=source)
    burns = [(pixels, mask == bn.Tissue.BURN) for pixels, mask in traced]
    everything = np.mean([dice(np.ones_like(burn), burn) for _, burn in burns])
    assert np.mean([dice(burn_in(pixels, analyzer), burn) for pixels, burn in burns]) > everything


def test_paper_agrees_with_its_plain_version(paper):
    pixels, _ = draw_burn(250, 350)
    assert (burn_in(pixels, paper) == plain.segment(pixels, paper.model)).mean() > 0.85


CHANGES = {
    "turned": (np.rot90, lambda mask: np.rot90(mask, -1)),
    "mirrored": (np.fliplr, np.fliplr),
    "warm": (lambda pixels: (pixels * [1, 0.92, 0.84]).astype(np.uint8), lambda mask: mask),
    "magenta": (lambda pixels: (pixels * [1, 0.88, 1]).astype(np.uint8), lambda mask: mask),
    "3 MP and wide": (lambda pixels: cv2.resize(pixels, (2304, 1280)), lambda mask: mask[2::5, 4::9]),
}


@pytest.mark.parametrize("name", CHANGES)
def test_outline_barely_moves(ours, traced, outlines, name):
    change, undo = CHANGES[name]
    moved = [undo(burn_in(change(pixels), ours)) for pixels, _ in traced[:12]]
    assert np.median(list(map(dice, moved, outlines, strict=False))) > 0.9


@pytest.mark.parametrize("choose", [negatives.healthy_skin, negatives.background])
def test_most_crops_without_a_burn_get_no_outline(ours, traced, choose):
    rng = np.random.default_rng(0)
    crops = [pixels[window] for pixels, mask in traced if (window := choose(mask, rng))]
    assert np.mean([not burn_in(crop, ours).any() for crop in crops]) >= 0.8


@pytest.mark.parametrize("draw", [documents.form, documents.screenshot])
def test_documents_get_no_outline(ours, draw):
    rng = np.random.default_rng(1)
    assert not any(burn_in(draw(rng), ours).any() for _ in range(6))


def test_unseen_endoscopy_frames_get_no_outline(ours):
    _, held_back = extra_data.read(real_data("airway"))
    assert not any(burn_in(frame, ours).any() for frame, _ in held_back)


def test_drawn_burn_is_outlined(ours):
    pixels, burn = draw_burn(600, 800)
    assert dice(burn_in(pixels, ours), burn) > 0.8


@pytest.mark.parametrize("colour", [(22, 16, 16), (190, 60, 130)], ids=["char", "magenta"])
def test_colours_that_the_paper_takes_for_background_stay_in_the_burn(ours, colour):
    pixels, burn = draw_burn(300, 400)
    middle = ndimage.binary_erosion(burn, iterations=22)
    pixels[middle] = (pixels[middle] / pixels[middle].mean(axis=0) * colour).clip(0, 255)
    assert burn_in(pixels, ours)[middle].mean() > 0.9


def test_holes_are_filled_on_request(ours):
    pixels, burn = draw_burn(300, 400)
    island = ndimage.binary_erosion(burn, iterations=22)
    pixels[island] = np.median(pixels[ndimage.binary_dilation(burn, iterations=20) & ~burn], axis=0)
    assert (
        burn_in(pixels, ours)[island].mean()
        < burn_in(pixels, loaded(Tensor, fill_holes=True))[island].mean()
        == 1
    )


def test_the_same_photo_gives_the_same_mask(either):
    pixels, _ = draw_burn(203, 301)
    np.testing.assert_array_equal(burn_in(pixels, either), burn_in(pixels, either))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(1, 1), (3, 700), (64, 64)])
@pytest.mark.parametrize("grey", [0, 128, 255])
def test_blank_picture_of_any_shape_gets_an_empty_segment(either, size, grey):
    (segment,) = either.analyze(bn.Image(np.full((*size, 3), grey, np.uint8))).segments
    assert (segment.mask.shape, segment.mask.any()) == (size, False)


def test_comparison_source_implies_the_paper_variant():
    assert Tensor.Options(source="pca").variant == "paper"
    with pytest.raises(pydantic.ValidationError, match="need variant=paper"):
        Tensor.Options(source="pca", variant="ours")


def test_missing_model_makes_it_unavailable(tmp_path):
    with pytest.raises(bn.Unavailable, match="burnnode train tensor"):
        loaded(Tensor, model=tmp_path)


def test_shipped_model_is_small():
    assert sum(file.stat().st_size for file in SHIPPED_MODEL.iterdir()) < 2e6


def test_listing_it_imports_nothing_heavy():
    script = "import sys, burnnode_plugins.tensor; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"cv2", "scipy", "sklearn", "skfuzzy", "tensorly"} & set(modules)


def test_clusters_marked_as_burn_lie_on_the_outline(either):
    pixels, _ = draw_burn(240, 320, 1)
    result = either.analyze(bn.Image(pixels))
    merged = np.array(result.regions.tissues, np.uint8)[result.regions.numbers]
    merged = cv2.resize(merged, (320, 240), interpolation=cv2.INTER_NEAREST_EXACT)

    assert (merged == bn.Tissue.BURN).any()
    assert dice(merged == bn.Tissue.BURN, result.segments[0].mask) > 0.7

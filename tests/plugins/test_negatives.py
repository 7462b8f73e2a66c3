import numpy as np
import PIL.Image
import pytest

import burnnode as bn
from burnnode_plugins import negatives


@pytest.fixture
def tissues():
    mask = np.full((200, 300), bn.Tissue.BACKGROUND, np.uint8)
    mask[:, 100:] = bn.Tissue.SKIN
    mask[60:140, 200:280] = bn.Tissue.BURN
    return mask


@pytest.mark.parametrize(
    ("choose", "allowed"),
    [
        (negatives.healthy_skin, {bn.Tissue.SKIN}),
        (negatives.background, {bn.Tissue.BACKGROUND}),
        (negatives.burn_free, {bn.Tissue.SKIN, bn.Tissue.BACKGROUND}),
    ],
)
def test_windows_hold_only_their_kind_of_tissue(tissues, choose, allowed):
    for seed in range(30):
        crop = tissues[choose(tissues, np.random.default_rng(seed))]
        assert set(np.unique(crop)) <= allowed
        assert crop.shape[0] == crop.shape[1] > 30


def test_a_photo_that_is_all_burn_has_no_healthy_window():
    assert negatives.burn_free(np.full((90, 90), bn.Tissue.BURN, np.uint8), np.random.default_rng(0)) is None


def test_healing_paints_the_burn_in_the_colour_of_the_skin(tissues):
    palette = np.uint8([[0, 90, 200], [200, 160, 130], [190, 30, 30]])
    pixels, healed = negatives.healed(palette[tissues], tissues, np.random.default_rng(0))
    assert bn.Tissue.BURN not in healed
    np.testing.assert_allclose(pixels, palette[healed].astype(int), atol=2)


def test_the_last_quarter_of_a_folder_is_held_back(tmp_path):
    for shade in range(8):
        PIL.Image.new("L", (9, 9), shade).save(tmp_path / f"{shade}.PNG")
    (tmp_path / "._0.png").write_text("a resource fork")
    trained, held_back = negatives.from_folder(tmp_path)
    assert [pixels[0, 0, 2] for pixels in trained] == [0, 1, 2, 3, 4, 5]
    assert [pixels[0, 0, 2] for pixels in held_back] == [6, 7]


def test_an_empty_folder_or_a_broken_picture_is_named(tmp_path):
    with pytest.raises(bn.CannotTrain, match="holds no JPEG or PNG"):
        negatives.from_folder(tmp_path)
    (tmp_path / "room.jpg").write_text("not a picture")
    with pytest.raises(bn.CannotTrain, match=r"room\.jpg cannot be read"):
        negatives.from_folder(tmp_path)

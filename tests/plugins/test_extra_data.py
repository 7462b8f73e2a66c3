import PIL.Image
import pytest

import burnnode as bn
from burnnode_plugins.extra_data import ExtraOptions, Extras


def shades(folder, count):
    folder.mkdir(exist_ok=True)
    for shade in range(count):
        PIL.Image.new("L", (9, 9), shade).save(folder / f"{shade}.PNG")
    return folder


def read(**options):
    return [[pixels[0, 0, 2] for pixels in it.without_wounds] for it in Extras.read(ExtraOptions(**options))]


def test_the_last_quarter_of_each_folder_is_held_back(tmp_path):
    one, other = shades(tmp_path / "one", 8), shades(tmp_path / "other", 4)
    (one / "._0.png").write_text("a resource fork")
    assert read(negatives=f"{one},{other}") == [[0, 1, 2, 3, 4, 5, 0, 1, 2], [6, 7, 3]]


def test_a_manifest_decides_what_is_trained_on(tmp_path):
    folder = shades(tmp_path / "faces, healthy", 5)
    (folder / "manifest.csv").write_text("Image,Split\n0.PNG,Val\n1.PNG,train\n2.PNG,test\n3.PNG\n")
    assert read(faces=str(folder)) == [[1, 3], [0]]


def test_other_wounds_may_have_masks(tmp_path):
    mask = PIL.Image.new("L", (9, 9))
    mask.paste(255, (0, 0, 3, 9))
    mask.save(shades(tmp_path, 2) / "mask.png")
    (tmp_path / "ulcers.csv").write_text("image,mask\n0.PNG,mask.png\n1.PNG,\n")
    traced, untraced = Extras.read(ExtraOptions(other_wounds=tmp_path / "ulcers.csv"))[0].other_wounds
    assert (traced.tissues == bn.Tissue.BURN).sum() == 27
    assert untraced.tissues is None


def test_an_empty_folder_a_broken_picture_or_a_wrong_manifest_is_named(tmp_path):
    with pytest.raises(bn.CannotTrain, match="holds no JPEG or PNG"):
        read(negatives=tmp_path)
    (tmp_path / "room.jpg").write_text("not a picture")
    with pytest.raises(bn.CannotTrain, match=r"room\.jpg cannot be read"):
        read(negatives=tmp_path)
    (tmp_path / "manifest.csv").write_text("file\nroom.jpg")
    with pytest.raises(bn.CannotTrain, match="no `image` column"):
        read(negatives=tmp_path)

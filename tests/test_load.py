"""`burnnode.load`, in the caller's process."""

import io
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import burnnode as bn
from burnnode.demo.synthetic import draw_burn_with_marker
from burnnode.dicom.seg import read_masks
from tests.support.objects import photo_object, save


@pytest.fixture(scope="module")
def tensor():
    return bn.load("Tensor")


@pytest.fixture(scope="module")
def pixels():
    return draw_burn_with_marker()[0]


def test_array_and_files_give_what_the_node_gives(tensor, pixels, tmp_path):
    PIL.Image.fromarray(pixels).save(tmp_path / "photo.png")
    [line] = bn.analyze(tmp_path / "photo.png", tmp_path / "out", "tensor")
    burn = read_masks(tmp_path / "out/photo/seg.dcm")["Burn"]

    for given in (
        pixels,
        PIL.Image.fromarray(pixels),
        tmp_path / "photo.png",
        tmp_path / "out/photo/source.dcm",
    ):
        result = tensor.analyze(given)
        assert (result.status, result.measurements, result.doubt) == ("ok", line.measurements, line.doubt)
        assert np.array_equal(result.masks["Burn"], burn)
    assert result.area_cm2 == line.measurements[0].value
    assert PIL.Image.open(io.BytesIO(result._repr_png_())).size[::-1] == result.overlay.shape[:2]


def test_area_needs_a_scale(tensor):
    bare = draw_burn_with_marker()[0][:, ::-1]  # a mirrored marker is none
    assert tensor.analyze(bare).area_cm2 is None
    result = tensor.analyze(bare, mm_per_pixel=0.5)
    assert result.area_cm2 == pytest.approx(result.masks["Burn"].sum() / 400, rel=0.01)


def test_bad_file_is_refused_and_a_bad_call_raises(tensor, pixels, tmp_path):
    clip = save(photo_object(np.stack([pixels[:64, :64]] * 2)), tmp_path / "clip.dcm")
    assert "several frames" in tensor.analyze(clip).reason
    absent = tensor.analyze(tmp_path / "absent.jpg")
    assert (absent.status, absent.masks, absent.overlay) == ("refused", {}, None)
    with pytest.raises(ValueError, match="must be uint8"):
        tensor.analyze(pixels / 255)
    with pytest.raises(bn.Unavailable, match="unknown option 'colour'"):
        bn.load("tensor", colour="red")


def test_every_listed_name_is_there_and_import_stays_light():
    assert {"load", "analyze", "Analyzer", "Result"} <= set(dir(bn))
    assert all(getattr(bn, name) is not None for name in dir(bn))
    script = "import sys, burnnode; exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

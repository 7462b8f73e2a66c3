import cv2
import numpy as np
import pytest

from burnnode.api import field_of_view
from burnnode.research.burned_in import without_burned_in_text
from tests.support.airway import on_screen
from tests.support.objects import photo_object

MUCOSA = np.full((256, 256, 3), (190, 90, 80), np.uint8)


def exported(frame, kind="bronchoscopy", **attributes):
    return without_burned_in_text(frame, photo_object(frame, **attributes), kind)


@pytest.mark.parametrize("shape", ["circle", "octagon", "square"])
@pytest.mark.parametrize("border", [0, (10, 20, 90)])
def test_only_the_field_of_view_is_left(shape, border):
    screen, inside = on_screen(MUCOSA, shape, border)
    screen = cv2.imdecode(cv2.imencode(".jpg", screen, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], cv2.IMREAD_COLOR)
    frame = exported(screen, BurnedInAnnotation="YES")
    assert not frame[cv2.dilate(inside.view(np.uint8), np.ones((17, 17))) == 0].any()
    assert (frame == screen).all(axis=2)[inside].mean() > 0.95


def test_dim_text_is_blanked_where_the_field_is_taken_for_the_whole_frame():
    screen = np.random.default_rng(0).integers((150, 50, 40), (230, 130, 120), (540, 960, 3), np.uint8)
    screen[:, :400] = screen[200:, :600] = 0
    cv2.putText(screen, "Test Patient", (20, 400), (90, 90, 255), cv2.FontFace("sans"), 24)
    assert field_of_view(screen).all()
    assert not exported(screen)[:, :390].any()


@pytest.mark.parametrize("side", [512, 1080])
def test_text_on_the_field_is_painted_over(side):
    frame = cv2.resize(MUCOSA, (side, side))
    for line in range(4, 12):
        place = (side // 8, line * side // 24)
        cv2.putText(
            frame, "TEST PATIENT 01/02/1990", place, (255, 255, 255), cv2.FontFace("sans"), side // 20
        )
    assert np.abs(exported(frame).astype(int) - MUCOSA[0, 0]).max() < 10


def test_marked_picture_is_held_back_unless_the_text_has_a_border_to_be_on():
    assert exported(MUCOSA, BurnedInAnnotation="YES") is None
    screen, _ = on_screen(MUCOSA)
    assert exported(screen, "photo", BurnedInAnnotation="YES") is None
    assert exported(screen, "photo", BurnedInAnnotation="NO") is screen

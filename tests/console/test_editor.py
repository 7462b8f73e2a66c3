"""What the editor shows in Chromium is what is signed."""

import numpy as np
from playwright.sync_api import expect

from burnnode.burn.depths import ZONES
from burnnode.results.overlay import WOUND_COLOURS
from tests.support.browser import choose
from tests.support.console import analyzed
from tests.support.editor import areas_shown, drag, drawn, layer_held, open_editor, touch
from tests.support.moody import picture
from tests.support.scenes import Scene

COLOURS = {"Burn": WOUND_COLOURS["Burn"]} | {label: depth.colour for label, depth in ZONES.items()}


def sign(page):
    """Gives the signed result's figures by name."""
    page.get_by_role("button", name="Sign off").click()
    card = page.locator(".result", has_text="Signed off")
    expect(card).to_be_visible()
    return dict(it.strip().split("\n") for it in card.locator("dl > div").all_inner_texts())


def as_signed(shown):
    names = {"Burn area": "Burn area", "In no zone": "Burn area in no zone"}
    return {names.get(name, f"{name} area"): area for name, area in shown.items()}


def test_thinnest_strokes_lassos_and_zones_on_a_large_photo_are_signed_as_shown(site, reviewer, page):
    scene = Scene(shape=(3000, 4000), pixels_per_mm=16, tilt=20)
    case = analyzed(site, scene.photo(), "PATCHWORK")
    open_editor(page, reviewer, case)
    choose(page, "Lasso")
    drag(page, (1500, 900), (2900, 1100), (1700, 2300), (2700, 2200))  # it crosses itself
    choose(page, "Deep partial")
    drag(page, (-40, 300), (2600, 500), (2400, 1900), (300, 1700))
    choose(page, "Remove")
    drag(page, (700, 700), (1100, 800), (900, 1200))
    choose(page, "Regions", "Full thickness")
    drag(page, (3500, 2800))
    choose(page, "Brush", "Superficial")
    drag(page, (200, 200), (3000, 900))
    choose(page, "Add")
    page.get_by_label("Size").fill("2")
    for _ in range(5):
        page.get_by_role("button", name="Zoom in").click()
    drag(page, (1800, 1550), (1830, 1560), (1810, 1620))
    choose(page, "Eraser")
    drag(page, (1850, 1400), (2150, 1580))
    close_up = drawn(page, "#tints")
    page.get_by_role("button", name="Fit").click()
    choose(page, "Brush")
    drag(page, (300, 2500), (1500, 2800))
    expect(page.locator("#scale")).to_contain_text("30 mm marker")
    held, shown, whole = layer_held(page), areas_shown(page), drawn(page, "#tints")
    outline, columns, rows = drawn(page, "#outlines")
    over_the_thinnest = outline[np.ix_((rows > 1565) & (rows < 1615), (columns > 1800) & (columns < 1840))]
    assert (over_the_thinnest == (*COLOURS["Burn"], 255)).all(axis=2).any(axis=1).all()

    figures = sign(page)
    assert len(shown) == 5
    assert as_signed(shown).items() <= figures.items()
    assert (figures["Burn area"][-3:], figures["Burn depth"]) == ("cm²", "mixed-depth")
    masks = reviewer.signed_masks(case)
    signed = np.zeros_like(held)
    for value, label in enumerate(COLOURS, 1):
        signed[masks.get(label, False)] = value
    assert np.array_equal(signed, held)
    inks = np.array([(0, 0, 0), *COLOURS.values()])
    for pixels, columns, rows in (close_up, whole):
        # A centre that lies on the border of two of the photo's pixels may show either.
        x, y = (
            np.flatnonzero((it > 0) & (it < end) & (abs(it - it.round()) > 1e-3))
            for it, end in [(columns, 4000), (rows, 3000)]
        )
        expected = inks[signed[np.ix_(rows[y].astype(int), columns[x].astype(int))]]
        assert np.array_equal(pixels[np.ix_(y, x)][..., :3], expected)


def test_scale_and_keys_and_a_finger_on_a_phone(site, reviewer, page):
    case = analyzed(
        site, picture(rows=600, columns=800), "PATCHWORK", PixelSpacing=[0.5, 0.25], PatientSize=1.7
    )
    open_editor(page, reviewer, case)
    area, undo = page.locator("#areas dd").first, page.get_by_role("button", name="Undo")
    expect(area).to_have_text("120,000 px")
    page.get_by_label("Confirm the image's pixel spacing").check()
    expect(area).to_have_text("150 cm²")

    choose(page, "Scale line")
    for length, expected in [("400", "2,400 cm²"), ("40", "24 cm²")]:  # a pixel is twice as high as wide
        drag(page, (200, 350), (600, 350))
        page.keyboard.type(length)
        expect(area).to_have_text(expected)
    undo.click()
    expect(page.get_by_label("Line length")).to_have_value("400")
    undo.click()
    expect(area).to_have_text("150 cm²")

    choose(page, "Brush")
    page.get_by_label("Comment").click()
    page.keyboard.type("me 4")
    drag(page, (500, 500), (700, 500))
    expect(undo).to_be_disabled()
    expect(page.get_by_label("Brush")).to_be_checked()
    page.keyboard.press("r")
    for expected in ("300 cm²", "150 cm²"):
        drag(page, (600, 100))
        expect(area).to_have_text(expected)

    page.set_viewport_size({"width": 360, "height": 740})
    choose(page, "Lasso", "Full thickness")
    touch(page, [(10, 10)], [(200, 10)], [(200, 500)], [(10, 500)])
    page.get_by_label("Give the rest a depth").select_option("superficial")
    page.get_by_label("Weight").fill("70")
    expect(page.locator("[data-source-of]")).to_have_text(["From the image", "Typed here"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    shown = areas_shown(page)
    assert list(shown) == ["Burn area", "Superficial", "Full thickness"]
    figures = sign(page)
    assert as_signed(shown).items() <= figures.items()
    assert figures["Share of body surface in this view"] == "0.38 %"  # of the full-thickness zone alone

    open_editor(page, reviewer, case)
    assert areas_shown(page) == shown
    expect(page.locator("[data-source-of]")).to_have_text(["From the image", "From the last review"])

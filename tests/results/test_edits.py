import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from burnnode.results.edits import Edits
from burnnode.results.painting import along_outline, on_grid, replay


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from(["brush", "eraser"]),
    st.floats(0.5, 20),
    st.lists(st.tuples(st.floats(-20, 80), st.floats(-20, 80)), min_size=1, max_size=4),
)
def test_stroke_covers_the_pixels_whose_centres_it_reaches(tool, radius, points):
    before = np.full((60, 60), tool == "eraser", np.uint8)
    stroke = {"tool": tool, "label": "Burn", "radius": radius, "points": points}
    changed = replay(Edits(steps=[stroke]), {"Burn": before}, "Burn", None)["Burn"] != before
    corners = np.array([complex(*point) for point in points])
    path = np.interp(np.linspace(0, len(points) - 1, 900), range(len(points)), corners)
    centres = np.arange(60) + 0.5 + 1j * (np.arange(60)[:, None] + 0.5)
    distance = abs(centres[..., None] - path).min(axis=2)
    assert changed[distance < radius - 0.01].all()
    assert not changed[distance > radius + 0.25].any()


def test_coarse_region_is_taken_out_without_slivers_and_leaves_a_distant_stroke():
    rows, columns = np.ogrid[:1500, :2000]
    disc = np.uint8(np.hypot(rows - 700, columns - 900) < 400)
    regions, layer = on_grid(disc, (288, 384)), disc.copy()
    layer[50:60, 50:90] = 1
    edits = Edits(steps=[{"tool": "cluster", "region": 1, "tissue": 1}])
    after = replay(edits, {"Burn": layer}, "Burn", along_outline(regions, [1, 2], layer))
    assert np.array_equal(after["Burn"], layer - disc)

from typing import get_args

import numpy as np
import pytest

import burnnode as bn
from burnnode_plugins.composites import Composer, Kind, Traced, pasting, skin_tone
from burnnode_plugins.extra_data import Extra, Extras

PALETTE = np.uint8([[0, 90, 200], [200, 160, 130], [200, 10, 10]])


@pytest.fixture
def limb():
    tissues = np.full((120, 160), bn.Tissue.BACKGROUND, np.uint8)
    tissues[:, 40:] = bn.Tissue.SKIN
    tissues[40:80, 110:150] = bn.Tissue.BURN
    return Traced(PALETTE[tissues], tissues)


@pytest.fixture
def composer(limb):
    portrait = np.full((120, 120, 3), 230, np.uint8)
    portrait[20:, 25:95] = PALETTE[bn.Tissue.SKIN]
    scene = Extra(np.full((90, 120, 3), (30, 140, 60), np.uint8))
    return Composer([limb], Extras([scene], [Extra(portrait)], [scene], [Extra(*limb)]))


def looks_burnt(pixels):
    return pixels[..., 0] > 2.6 * pixels[..., 1].astype(int)


@pytest.mark.parametrize("kind", ["close_up", "wide_shot", "grafted_limb", "burnt_face", "other_wound"])
def test_the_mask_moves_with_the_burn(composer, kind):
    views = [composer(kind, 96, np.random.default_rng(seed)) for seed in range(20)]
    seen, marked = np.stack([looks_burnt(it.pixels) for it in views]), np.stack([it.wound for it in views])
    assert seen[marked].mean() > 0.75
    assert seen[np.stack([it.tissues == bn.Tissue.SKIN for it in views])].mean() < 0.05


@pytest.mark.parametrize("kind", ["healthy_skin", "healthy_face", "scene", "endoscopy", "document"])
def test_healthy_kinds_hold_no_wound(composer, kind):
    assert not any(composer(kind, 96, np.random.default_rng(seed)).wound.any() for seed in range(20))


def test_a_plan_leaves_out_the_kinds_that_have_no_pictures(limb, composer):
    shares = dict.fromkeys(get_args(Kind), 1)
    assert set(composer.plan(shares, 20)) == set(shares)
    plan = Composer([limb], Extras()).plan(shares, 20)
    assert set(plan) == {"close_up", "wide_shot", "grafted_limb", "healthy_skin", "document"}
    assert len(plan) == 20


def test_pasted_healthy_skin_is_not_marked(limb):
    body = Traced.all(np.full((96, 96, 3), 120, np.uint8), bn.Tissue.SKIN)
    pasted = pasting.grafted(body, limb, 40, np.random.default_rng(0), burnt=False)
    assert (pasted.pixels != body.pixels).any()
    assert not pasted.wound.any()


def test_skin_tones_run_from_light_to_dark_and_leave_the_background(limb):
    views = [skin_tone.retoned(limb, np.random.default_rng(seed)).pixels for seed in range(30)]
    assert min(it[10, 80, 0] for it in views) < 90 < 200 < max(it[10, 80, 0] for it in views)
    assert all((it[:, :30] == limb.pixels[:, :30]).all() for it in views)

"""Seeded sets of the photos that a hospital takes, made in memory from `val` images alone.

They share no code with the training composites, so that a model cannot score by knowing how those are made.
"""

import csv
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

import burnnode as bn
from burnnode.api import dice
from burnnode_plugins import negatives
from tests.support.outlines import burn_in, unseen
from tests.support.requirements import real_data

WARD = 1024, 768  # columns and rows
CHEEKS = (365, 520), (535, 520)  # (column, row) in the portraits, which are aligned


class Case(NamedTuple):
    """`wound` is None where there is no tracing. `group` is an ethnicity, or a kind of wound."""

    pixels: np.ndarray
    wound: np.ndarray | None = None
    group: str = ""


def _rows(name, manifest="manifest.csv"):
    folder = real_data(name)
    with (folder / manifest).open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "val"]
    return [(cv2.imread(folder / row["image"], cv2.IMREAD_COLOR_RGB), row) for row in rows]


def _burns():
    return [(example.read_image().pixels, example.read_mask()) for example in unseen("burn-masks")]


def _wards():
    return [cv2.resize(pixels, WARD) for pixels, _ in _rows("scenes")]


def _mix(under, over, alpha):
    return (under + alpha[..., None] * (over.astype(float) - under)).astype(np.uint8)


def _paste_limb(case, pixels, tissues, side, top, left):
    window = np.s_[top : top + side, left : left + side]
    body = cv2.resize((tissues > 0).astype(float), (side, side), interpolation=cv2.INTER_AREA)
    limb = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    case.pixels[window] = _mix(case.pixels[window], limb, body)
    case.wound[window] = cv2.resize((tissues == bn.Tissue.BURN).astype(float), (side, side)) > 0.5


def _blank(pixels, group=""):
    return Case(pixels.copy(), np.zeros(pixels.shape[:2], bool), group)


def close_ups():
    return [Case(pixels, tissues == bn.Tissue.BURN) for pixels, tissues in _burns()]


def enlarged(cases):
    """To 3 MP."""
    size = 1732, 1732
    return [
        Case(
            cv2.resize(it.pixels, size, interpolation=cv2.INTER_CUBIC),
            cv2.resize(it.wound * np.uint8(255), size) > 127,
        )
        for it in cases
    ]


def limbs(share):
    """Each limb, cut out, at that share of a scene's height."""
    rng, wards, side, cases = np.random.default_rng(1), _wards(), round(share * WARD[1]), []
    for number, burn in enumerate(_burns()):
        cases.append(_blank(wards[number % len(wards)]))
        _paste_limb(cases[-1], *burn, side, rng.integers(WARD[1] - side), rng.integers(WARD[0] - side))
    return cases


def far_apart():
    """Three limbs, each a quarter of a scene's height, in different corners."""
    rng, wards, burns, side, cases = np.random.default_rng(2), _wards(), _burns(), WARD[1] // 4, []
    corners = [(top, left) for top in (30, WARD[1] - side - 30) for left in (40, WARD[0] - side - 40)]
    for first in range(0, len(burns) - 2, 2):
        cases.append(_blank(wards[first % len(wards)]))
        for burn, corner in zip(burns[first : first + 3], rng.permutation(corners), strict=False):
            _paste_limb(cases[-1], *burn, side, *corner)
    return cases


def burnt_faces():
    """A burn on a cheek: every other one is blended by Poisson's equation, and so takes the face's tone."""
    cases, side = [], 130
    for number, ((face, row), (pixels, tissues)) in enumerate(
        zip(_rows("healthy-faces"), _burns(), strict=False)
    ):
        left, top, width, height = cv2.boundingRect((tissues == bn.Tissue.BURN).view(np.uint8))
        box = np.s_[max(0, top - 12) : top + height + 12, max(0, left - 12) : left + width + 12]
        patch = cv2.resize(pixels[box], (side, side), interpolation=cv2.INTER_AREA)
        tissues = cv2.resize(tissues[box], (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        burn = tissues == bn.Tissue.BURN
        column, line = CHEEKS[number // 2 % 2]
        window = np.s_[line - side // 2 : line + side // 2, column - side // 2 : column + side // 2]
        if number % 2:
            patch[tissues == 0] = np.median(patch[tissues > 0], axis=0)
            whole = np.full((side, side), 255, np.uint8)
            patch = cv2.seamlessClone(patch, face, whole, (column, line), cv2.NORMAL_CLONE)[window]
        cases.append(_blank(face, row["ethnicity"]))
        cases[-1].pixels[window] = _mix(face[window], patch, cv2.blur(burn.astype(float), (5, 5)))
        cases[-1].wound[window] = burn
    return cases


def healthy_faces():
    """Each portrait as it is, cropped to the face in warmer or cooler light, and in front of a scene."""
    rng, wards, cases = np.random.default_rng(3), _wards(), []
    for number, (face, row) in enumerate(_rows("healthy-faces")):
        top, left, side = *rng.integers(230, 380, 2), rng.integers(260, 440)
        warmth = rng.uniform(-0.15, 0.15)
        crop = cv2.transform(face[top : top + side, left : left + side], np.diag([1 + warmth, 1, 1 - warmth]))
        wall = cv2.blur(((face.min(axis=2) > 165) & (np.ptp(face, axis=2) < 14)).astype(float), (5, 5))
        wall[250:700, 320:580] = 0
        moved = _mix(face, cv2.resize(wards[number % len(wards)], wall.shape), wall)
        cases += [Case(pixels, group=row["ethnicity"]) for pixels in (face, crop, moved)]
    return cases


def dark_faces():
    """The healthy faces of Black people, also in dimmer and in brighter light."""
    cases = [case for case in healthy_faces() if case.group == "black"]
    lights = (1, 0.65, 1.3)
    return [it._replace(pixels=cv2.convertScaleAbs(it.pixels, alpha=gain)) for gain in lights for it in cases]


def crops(choose):
    rng = np.random.default_rng(0)
    return [Case(pixels[window]) for pixels, tissues in _burns() if (window := choose(tissues, rng))]


def all_burn():
    """Tight close-ups, with no healthy skin in view."""
    cases = crops(lambda tissues, rng: negatives.window_within(tissues == bn.Tissue.BURN, rng))
    return [case._replace(wound=np.ones(case.pixels.shape[:2], bool)) for case in cases]


def plain(name, manifest="manifest.csv"):
    return [Case(pixels, group=row.get("kind", "")) for pixels, row in _rows(name, manifest)]


def foot_ulcers():
    folder = real_data("other-wounds")
    cases = [Case(it, cv2.imread(folder / row["mask"], 0) > 127) for it, row in _rows("other-wounds")]
    return [case for case in cases if case.wound.any()]


def other_wounds():
    return plain("other-wounds", "close-ups.csv")


def dark_burns():
    """The close-ups, with the body as dark as the darkest portraits. The burn is darkened half as much."""
    cases = []
    for pixels, tissues in _burns():
        skin = pixels[tissues == bn.Tissue.SKIN]
        gains = (95, 65, 52) / (skin if len(skin) else pixels[tissues > 0]).mean(axis=0)
        depth = cv2.blur(np.array([0, 1, 0.5])[tissues], (7, 7))
        darker = (pixels * gains ** depth[..., None]).clip(0, 255).astype(np.uint8)
        cases.append(Case(darker, tissues == bn.Tissue.BURN))
    return cases


def other_burns():
    """To check, with `graded`, that a burn stays a `Burn` on a face, on dark skin and from afar."""
    return close_ups() + burnt_faces() + dark_burns() + limbs(1 / 3)


def graded():
    return [Case(example.read_image().pixels, group=example.label) for example in unseen("burn-depth")]


TO_OUTLINE = {
    "close-ups": close_ups,
    "limb a third": partial(limbs, 1 / 3),
    "limb a fifth": partial(limbs, 1 / 5),
    "far apart": far_apart,
    "burn on a face": burnt_faces,
    "darkened skin": dark_burns,
    "foot ulcers": foot_ulcers,
    "all burn": all_burn,
}
TO_DECLINE = {
    "healthy faces": healthy_faces,
    "dark faces": dark_faces,
    "scenes": partial(plain, "scenes"),
    "colonoscopy": partial(plain, "colonoscopy"),
    "skin crops": partial(crops, negatives.healthy_skin),
}


def dices(analyzer, cases):
    """A `Wound` counts as an outline."""
    return [dice(burn_in(case.pixels, analyzer), case.wound) for case in cases]


def results_of(analyzer, cases):
    return [analyzer.analyze(bn.Image(np.ascontiguousarray(case.pixels))) for case in cases]


def label_of(result):
    return next((segment.label for segment in result.segments if segment.mask.any()), None)


def declined(analyzer, cases):
    """For each case, whether nothing was reported: no outline and no finding."""
    return [not (label_of(result) or result.findings) for result in results_of(analyzer, cases)]


def stated_depths(results, cases):
    """For each burn whose depth the node would state, whether it is right."""
    return [
        finding.value == case.group
        for result, case in zip(results, cases, strict=True)
        for finding in result.findings
        if finding.value != bn.INDETERMINATE and label_of(result) != bn.WOUND
    ]

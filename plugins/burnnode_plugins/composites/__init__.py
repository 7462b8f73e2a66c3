"""Synthetic training views of what the masked close-ups lack: wide shots, faces and dark skin.

Each data set has its own look, which a model could learn as a shortcut. So every kind of view is made both
with and without a wound. Needs no torch.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Literal

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins import documents, negatives
from burnnode_plugins.composites import framing, pasting, portraits, skin_tone
from burnnode_plugins.composites.framing import Traced, log_uniform
from burnnode_plugins.extra_data import Extras

Kind = Literal[
    "close_up",
    "wide_shot",
    "grafted_limb",
    "healthy_skin",
    "burnt_face",
    "healthy_face",
    "other_wound",
    "scene",
    "endoscopy",
    "document",
]

RETONED_SHARE = 0.3  # the share of bodies that get another skin tone


class Composer:
    """Gives square views, each turned at random. Change their light and sharpness afterwards.

    `burns` should be shrunk to a few times the views' side. Any wound is marked `bn.Tissue.BURN`.
    """

    def __init__(self, burns: Sequence[Traced], extras: Extras) -> None:
        self.burns = burns
        self.wounds = [Traced(pixels, it) for pixels, it in extras.other_wounds if it is not None]
        self.faces = [portraits.traced(extra.pixels) for extra in extras.faces]
        self.scenes = [Traced.all(extra.pixels, bn.Tissue.NOT_BURN) for extra in extras.negatives]
        self.frames = [Traced.all(extra.pixels, bn.Tissue.BACKGROUND) for extra in extras.endoscopy]

    def of(self, burns: Sequence[Traced]) -> Composer:
        """With the same extra pictures, and other burns."""
        other = copy.copy(self)
        other.burns = burns
        return other

    def plan(self, shares: Mapping[Kind, float], count: int) -> list[Kind]:
        """About `count` kinds in those proportions, without the ones that there are no pictures for."""
        sources = {
            "burnt_face": self.burns and self.faces,
            "healthy_face": self.burns and self.faces,
            "other_wound": self.wounds,
            "scene": self.scenes,
            "endoscopy": self.frames,
            "document": True,
        }
        possible = {kind: share for kind, share in shares.items() if sources.get(kind, self.burns)}
        total = sum(possible.values())
        return [kind for kind, share in possible.items() for _ in range(max(1, round(count * share / total)))]

    def repeated(self, counts: Mapping[Kind, float]) -> list[Kind]:
        """Each kind that many times for every burn, without the ones that there are no pictures for."""
        possible = {kind: counts[kind] for kind in self.plan(counts, 1)}
        return self.plan(possible, round(len(self.burns) * sum(possible.values())))

    def __call__(self, kind: Kind, side: int, rng: np.random.Generator) -> Traced:
        """Each `Kind` is made by the method of its name."""
        return framing.turned(getattr(self, f"_{kind}")(side, rng), rng)

    def view_of(self, photo: Traced, side: int, rng: np.random.Generator) -> Traced:
        """Most of one photo or a zoom on its wound, sometimes in another skin tone or place."""
        view = framing.zoom(photo, side, rng) if rng.random() < 0.3 else framing.part(photo, 0.65, side, rng)
        return self._maybe_new_background(_maybe_retoned(view, rng), 0.2, rng)

    def _close_up(self, side: int, rng: np.random.Generator) -> Traced:
        photo = _choice(self.burns, rng)
        if rng.random() < 0.06 and (window := negatives.window_within(photo.wound, rng)):
            photo = photo.cropped(window)  # all burn, and as blurred as the crops of healthy skin
        return self.view_of(photo, side, rng)

    def _wide_shot(self, side: int, rng: np.random.Generator) -> Traced:
        """One to three limbs in a scene, of which some are healthy."""
        view = self._background(side, rng)
        count = rng.choice([1, 1, 2, 3])
        for _ in range(count):
            limb = self._healed(rng) if rng.random() < 0.15 else _choice(self.burns, rng)
            limb = _maybe_retoned(framing.turned(limb, rng), rng)
            view = pasting.placed(view, limb, log_uniform(0.16, 0.9 if count == 1 else 0.45, rng), rng)
        return view

    def _grafted_limb(self, side: int, rng: np.random.Generator) -> Traced:
        """Small burns and patches of healthy skin, far apart on one body."""
        view = _maybe_retoned(framing.part(_choice(self.burns, rng), 0.7, side, rng), rng)
        for burnt in (rng.random(rng.integers(2, 5)) < 0.6).tolist():
            view = self._grafted(view, side * log_uniform(0.06, 0.25, rng), rng, burnt=burnt)
        return view

    def _healthy_skin(self, side: int, rng: np.random.Generator) -> Traced:
        photo = _choice(self.burns, rng)
        choose = _choice(
            [negatives.healthy_skin] * 3 + [negatives.burn_free, negatives.background, None], rng
        )
        window = choose and choose(photo.tissues, rng)
        return self.view_of(photo.cropped(window) if window else self._healed(rng), side, rng)

    def _burnt_face(self, side: int, rng: np.random.Generator) -> Traced:
        return self._face(side, rng, burnt=True)

    def _healthy_face(self, side: int, rng: np.random.Generator) -> Traced:
        return self._face(side, rng, burnt=False)

    def _face(self, side: int, rng: np.random.Generator, *, burnt: bool) -> Traced:
        """From a whole portrait down to a mouth or an eye."""
        face = _choice(self.faces, rng)
        shape, share = np.array(face.tissues.shape), min(1, log_uniform(0.14, 1.6, rng))
        centre = shape * (0.52 + rng.normal(0, 0.09, 2))
        view = framing.square(face, centre, share * shape.min(), side, rng)
        view = self._maybe_new_background(_maybe_retoned(view, rng), 0.6, rng)
        for is_burn in [False] * rng.integers(2) + [True] * (burnt * rng.integers(1, 3)):
            extent = side * min(0.8, log_uniform(0.07, 0.45, rng) / share)
            view = self._grafted(view, extent, rng, burnt=is_burn)
        if share > 0.6 and rng.random() < 0.2:
            return pasting.placed(self._background(side, rng), view, rng.uniform(0.4, 0.9), rng)
        return view

    def _other_wound(self, side: int, rng: np.random.Generator) -> Traced:
        photo = _choice(self.wounds, rng)
        return framing.zoom(photo, side, rng) if rng.random() < 0.6 else framing.part(photo, 0.8, side, rng)

    def _scene(self, side: int, rng: np.random.Generator) -> Traced:
        return framing.part(_choice(self.scenes, rng), 0.18, side, rng)

    def _endoscopy(self, side: int, rng: np.random.Generator) -> Traced:
        return framing.part(_choice(self.frames, rng), 0.4, side, rng)

    def _document(self, side: int, rng: np.random.Generator) -> Traced:
        page = _choice([documents.form, documents.screenshot], rng)(rng)
        return framing.part(Traced.all(page, bn.Tissue.BACKGROUND), 0.3, side, rng)

    def _grafted(self, body: Traced, extent: float, rng: np.random.Generator, *, burnt: bool) -> Traced:
        return pasting.grafted(body, _choice(self.burns, rng), extent, rng, burnt=burnt)

    def _healed(self, rng: np.random.Generator) -> Traced:
        """A limb with its burn painted out. A photo with too little skin for that keeps its burn."""
        for _ in range(4):
            photo = _choice(self.burns, rng)
            if healed := negatives.healed(*photo.resized(192, 192), rng):
                return Traced(*healed)
        return photo

    def _background(self, side: int, rng: np.random.Generator) -> Traced:
        """A scene, or a sheet of any colour in uneven light."""
        if self.scenes and rng.random() < 0.75:
            return framing.part(_choice(self.scenes, rng), 0.3, side, rng)
        colour = rng.uniform(20, 235) + rng.normal(0, 30, 3)
        light = cv2.resize(rng.normal(1, 0.08, (rng.integers(1, 9),) * 2), (side, side))
        return Traced.all((colour * light[..., None]).clip(0, 255).astype(np.uint8), bn.Tissue.BACKGROUND)

    def _maybe_new_background(self, view: Traced, chance: float, rng: np.random.Generator) -> Traced:
        behind = view.tissues == bn.Tissue.BACKGROUND
        if rng.random() >= chance or not behind.any():
            return view
        other = self._background(len(behind), rng)
        alpha = cv2.GaussianBlur(behind.astype(np.float32), (0, 0), 0.8)
        pixels = np.asarray(cv2.blendLinear(other.pixels, view.pixels, alpha, 1 - alpha), np.uint8)
        return Traced(pixels, np.where(behind, other.tissues, view.tissues))


def _choice[T](items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]


def _maybe_retoned(traced: Traced, rng: np.random.Generator) -> Traced:
    return skin_tone.retoned(traced, rng) if rng.random() < RETONED_SHARE else traced

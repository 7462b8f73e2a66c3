"""Drawn photos of a flat wound with markers beside it, whose true size is known."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

SKIN, WOUND = (205, 160, 135), (190, 70, 70)
FAMILY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36H11)


@dataclass(frozen=True)
class Marker:
    """Placed in millimetres from the wound's centre. `side` is its true size, if that is not its id."""

    id: int = 30
    x: float = 60
    y: float = 0
    turn: float = 10
    side: float | None = None


@dataclass(frozen=True)
class Scene:
    """The camera looks at an elliptic wound. Angles are in degrees, and `focal` in picture widths."""

    markers: tuple = (Marker(),)
    shape: tuple = (900, 1200)
    pixels_per_mm: float = 5
    tilt: float = 0
    tilt_axis: float = 0
    focal: float = 0.8
    length: float = 60
    width: float = 36
    blur: float = 0.7
    noise: float = 0
    quality: int | None = None
    skin: tuple = SKIN

    @property
    def area_cm2(self):
        return math.pi * self.length * self.width / 400

    @property
    def to_image(self):
        rows, columns = self.shape
        focal = self.focal * columns
        axis = math.radians(self.tilt_axis)
        rotation = cv2.Rodrigues(math.radians(self.tilt) * np.array([math.cos(axis), math.sin(axis), 0]))[0]
        camera = np.array([[focal, 0, columns / 2], [0, focal, rows / 2], [0, 0, 1]])
        return camera @ np.column_stack([rotation[:, :2], (0, 0, focal / self.pixels_per_mm)])

    def mask(self):
        angles = np.linspace(0, 2 * np.pi, 720)
        rim = np.column_stack([self.length * np.cos(angles), self.width * np.sin(angles)]) / 2
        left, top, width, height = cv2.boundingRect(self._project(rim, self.to_image))
        rows, columns = np.mgrid[top : top + height, left : left + width]
        points = np.column_stack([columns.ravel(), rows.ravel()])
        x, y = self._project(points, np.linalg.inv(self.to_image)).T
        mask = np.zeros(self.shape, bool)
        mask[rows, columns] = (np.hypot(x / self.length, y / self.width) < 0.5).reshape(rows.shape)
        return mask

    def shows(self, marker):
        paper = self._paper(marker)
        return bool((paper > 4).all() and (paper < np.array(self.shape[::-1]) - 4).all())

    def photo(self):
        photo = cv2.merge([np.full(self.shape, level, np.uint8) for level in self.skin])
        photo[self.mask()] = WOUND
        for marker in self.markers:
            self._draw(marker, photo)
        if self.quality:
            photo = cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1], 1)
        return photo

    def _draw(self, marker, photo, fine=3):
        """Blurred as light, lit unevenly, then gamma-coded as by a camera, which thins the black."""
        left, top, width, height = cv2.boundingRect(self._paper(marker))
        tag = np.pad(FAMILY.generateImageMarker(marker.id, 8 * 64), 64, constant_values=255)
        from_tag = np.array([[1, 0, -319.5], [0, 1, -319.5], [0, 0, 512]])
        shift = (fine - 1) / 2
        to_patch = np.array([[fine, 0, shift - fine * left], [0, fine, shift - fine * top], [0, 0, 1]])
        light = cv2.warpPerspective(
            0.03 + tag * np.float32(0.8 / 255),
            to_patch @ self._placing(marker) @ from_tag,
            (fine * width, fine * height),
            borderValue=(np.mean(self.skin) / 255) ** 2.2,
        )
        light = cv2.resize(light, (width, height), interpolation=cv2.INTER_AREA)
        light = cv2.GaussianBlur(light, (0, 0), self.blur) * np.linspace(0.75, 1, width)
        levels = 255 * light ** (1 / 2.2) + np.random.default_rng(0).normal(0, self.noise, light.shape)
        photo[top : top + height, left : left + width] = levels.clip(0, 255)[..., None]

    def _placing(self, marker):
        side, turn = marker.side or marker.id, math.radians(marker.turn)
        cos, sin = side * math.cos(turn), side * math.sin(turn)
        return self.to_image @ np.array([[cos, -sin, marker.x], [sin, cos, marker.y], [0, 0, 1]])

    def _paper(self, marker):
        return self._project(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 5 / 8, self._placing(marker))

    @staticmethod
    def _project(points, homography):
        return cv2.perspectiveTransform(points[None].astype(np.float32), homography)[0]


def random_scene(rng, shape=(900, 1200), tilts=(0, 35), marker_pixels=(100, 200), reach=(1.5, 4), blur=1.5):
    """`reach` is the distance from the wound's centre to the marker's, in marker sides."""
    while True:
        side = int(rng.choice([20, 30, 50]))
        place = side * rng.uniform(*reach) * np.exp(1j * rng.uniform(0, 2 * np.pi))
        marker = Marker(
            side, place.real, place.imag, turn=rng.choice([rng.uniform(0, 360), rng.normal(0, 1)])
        )
        scene = Scene(
            (marker,),
            shape,
            pixels_per_mm=rng.uniform(*marker_pixels) / side,
            tilt=rng.uniform(*tilts),
            tilt_axis=rng.uniform(0, 360),
            focal=rng.uniform(0.7, 2),
            length=1.2 * side,
            width=0.8 * side,
            blur=rng.uniform(0.4, blur),
            noise=rng.uniform(0, 6),
            quality=int(rng.integers(60, 96)),
            skin=tuple(int(level * shade) for shade in [rng.uniform(0.25, 1.1)] for level in SKIN),
        )
        if scene.shows(marker):
            return scene

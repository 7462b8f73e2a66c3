"""A stand-in for graded bronchoscopy: real larynx frames, with soot and redness drawn on by degree."""

import csv
from functools import cache

import cv2
import numpy as np
import PIL.Image

from tests.support.requirements import real_data

SOOT = np.array([22, 18, 16])
DAYS = {1: "0,5", 2: "2", 3: "5", 4: "14", 5: "21", 6: "45"}


@cache
def real_frames():
    return [np.array(PIL.Image.open(path)) for path in sorted(real_data("airway").glob("*.jpg"))]


def injured(frame, degree, seed=0):
    """Each degree covers a further 12% of the frame with patches of soot, and reddens the rest."""
    rng = np.random.default_rng([seed, int(degree)])
    noise = cv2.resize(rng.normal(size=(20, 20)), frame.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    soot = np.clip((np.quantile(noise[::4, ::4], 0.12 * (degree - 1)) - noise) * 8, 0, 1)[..., None]
    red = frame * (1 - np.array([0, 0.06, 0.06]) * (degree - 1))
    return (red * (1 - soot) + (SOOT + 0.06 * frame) * soot).astype(np.uint8)


def on_screen(frame, shape="circle", border=0, text="ID 0042", size=(540, 960)):
    """As a recorder shows it: the field to the right of a panel of text. Also gives the field's mask."""
    side = size[0] - 40
    y, x = np.abs(np.mgrid[:side, :side] - (side - 1) / 2) / (side / 2)
    window = np.s_[20 : 20 + side, size[1] - side - 60 : size[1] - 60]
    inside, screen = np.zeros(size, bool), np.zeros((*size, 3), np.uint8)
    inside[window] = {"circle": np.hypot(x, y) <= 1, "octagon": x + y <= 1.6, "square": x <= 1}[shape]
    screen[window] = cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA)
    screen[~inside] = border
    for line in range(1, 9):
        cv2.putText(screen, text, (20, 30 * line), (255, 255, 255), cv2.FontFace("sans"), 24)
    return screen, inside


def write_manifest(folder, indices, degrees, by_days=False):
    """Each frame at each degree. Neighbouring frames look alike, so each run of six is one patient."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "manifest.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "ventilation_days" if by_days else "label", "patient"])
        for index in indices:
            for degree in degrees:
                name = f"{index}-{degree}.jpg"
                PIL.Image.fromarray(injured(real_frames()[index], degree, index)).save(
                    folder / name, quality=90
                )
                table.writerow([name, DAYS[degree] if by_days else degree, f"p{index // 6}"])
    return folder / "manifest.csv"


def still(seed):
    texture = cv2.resize(np.random.default_rng(seed).uniform(0.4, 1, (60, 60)), (300, 300))
    return on_screen((texture[..., None] * (220, 110, 100)).astype(np.uint8))[0]

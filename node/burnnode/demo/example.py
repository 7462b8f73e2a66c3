"""The demo's made-up admission: drawn photos, depth zones on one of them, and a signed chart."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import PIL.Image
from pydicom.uid import generate_uid

from burnnode.api import BURN
from burnnode.burn.assessment import Assessment, Measured
from burnnode.burn.chart import Chart
from burnnode.burn.depths import Depth
from burnnode.demo.synthetic import draw_burn_with_marker, draw_leg_with_marker
from burnnode.dicom.site import Site
from burnnode.dicom.visit import Visit
from burnnode.node import Node
from burnnode.records import reviews, signing
from burnnode.records.photos import photo_results
from burnnode.results.edits import Edits, Lasso, Rest
from burnnode.store.tables import Patient

SIGNER, ACTOR = "Demo example (not a clinician)", "demo"
PATIENT_ID = 1  # the node is new
BORN = "19800101"
HEIGHT_CM, WEIGHT_KG = 175, 75

# The pale middle of the forearm's burn.
DEEPER = [(560, 520), (640, 450), (780, 450), (870, 530), (880, 640), (800, 720), (660, 730), (570, 650)]
ZONED = Edits(
    steps=[
        Lasso(tool="lasso", label=BURN, points=DEEPER, zone=Depth.DEEP_PARTIAL),
        Rest(tool="rest", zone=Depth.SUPERFICIAL_PARTIAL),
    ],
    height_cm=HEIGHT_CM,
    weight_kg=WEIGHT_KG,
)
CHART = Chart(
    burnt={
        "trunk-front": {Depth.SUPERFICIAL: 20, Depth.SUPERFICIAL_PARTIAL: 25, Depth.FULL: 10},
        "left-forearm-front": {Depth.SUPERFICIAL_PARTIAL: 20, Depth.DEEP_PARTIAL: 10},
        "left-thigh-front": {Depth.DEEP_PARTIAL: 40},
        "right-lower-leg-back": {Depth.SUPERFICIAL_PARTIAL: 30},
    }
)


class Photo(NamedTuple):
    path: Path
    visit: Visit


def draw_photos(out: Path) -> list[Photo]:
    test = Visit.for_test()
    visit = replace(test, patient=test.patient._replace(birth_date=BORN), day=date.today())
    drawn = [
        ("synthetic.jpg", Site("FOREARM", "L"), draw_burn_with_marker()),
        ("synthetic-thigh.jpg", Site("THIGH", "L"), draw_leg_with_marker(seed=2, marker_mm=50)),
        ("synthetic-calf.jpg", Site("CALF", "R"), draw_leg_with_marker(seed=4, marker_mm=30)),
    ]
    photos = []
    for number, (name, site, (pixels, _)) in enumerate(drawn, start=1):
        PIL.Image.fromarray(pixels).save(out / name, quality=92)
        own = replace(visit, site=site, series_uid=generate_uid(None), series_number=number)
        photos.append(Photo(out / name, own))
    return photos


def sign(node: Node) -> None:
    """Once the photos are analyzed, through the same calls as the console's."""
    forearm, *_ = _standing(node)
    reviews.sign_off(node.store, node.pool, reviews.SignOff(forearm, None, ZONED, SIGNER), ACTOR)
    today = date.today()
    typed = Assessment(
        chart=CHART,
        injured_on=today,
        height=Measured(value=HEIGHT_CM, on=today),
        weight=Measured(value=WEIGHT_KG, on=today),
        inhalation_injury=False,
    )
    charted = signing.Signing(PATIENT_ID, typed, SIGNER, set(_standing(node)), birth_date=BORN)
    signing.sign(node.store, node.pool, charted, ACTOR)
    node.wake()


def _standing(node: Node) -> list[int]:
    with node.store.reading() as session:
        return [it.revision.id for it in photo_results(session, session.get_one(Patient, PATIENT_ID))]

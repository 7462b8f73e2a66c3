"""The mark that keeps a photo out of exports."""

import re

import pytest
from sqlalchemy import select

from burnnode.cli.terminal import TerminalProgress
from burnnode.research.export import export_reviews
from burnnode.store.tables import AuditEvent, Image
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.stepped_node import SteppedNode


@pytest.fixture
def node(tmp_path, children):
    with SteppedNode(tmp_path / "data", *children) as stepped:
        yield stepped


def post(node, path, **fields):
    assert node.client.submit(path, **fields).ok
    node.work()


def is_ticked(node, image_id):
    with node.store.reading() as session:
        image = session.get(Image, image_id)
        paths = f"/studies/{image.study_id}?image={image_id}", f"/revisions/{image.revisions[-1].id}/review"
    [ticked] = {"checked" in re.search("data-identifiable[^>]*", node.client.get(it).text)[0] for it in paths}
    return ticked


def test_training_export_leaves_out_what_is_marked_or_of_the_head_and_not_cleared(node, tmp_path):
    for part in ("HAND", "HAND", "FACE", "NECK"):
        node.receive(photo_object(picture(), BodyPartExamined=part))
    node.work()
    post(node, "/images/2/identifiable", identifiable="true")
    post(node, "/images/4/identifiable", identifiable="false")
    for image in range(1, 5):
        node.sign_off(image)
    assert [is_ticked(node, image) for image in range(1, 5)] == [False, True, True, False]

    assert export_reviews(node.store, tmp_path / "out", TerminalProgress()).identifiable == [2, 3]
    assert {it.name for it in (tmp_path / "out").rglob("*.png")} == {"1.png", "4.png"}


def test_mark_outlives_corrections_and_moves_and_is_audited(node):
    node.receive(photo_object(picture(), BodyPartExamined="HAND"))
    node.work()
    for _ in range(2):
        post(node, "/images/1/identifiable", identifiable="true")
    post(node, "/images/1/site", part="Forearm")
    post(node, "/studies/1/images/1/move", patient_id="TEST-2", patient_name="Test^Other")
    assert is_ticked(node, 1)

    post(node, "/images/1/identifiable", identifiable="false")
    assert not is_ticked(node, 1)
    for part in ("Left cheek", "Chest"):
        post(node, "/images/1/site", part=part)
        assert is_ticked(node, 1)
    post(node, "/images/1/identifiable", identifiable="false")
    assert not is_ticked(node, 1)
    with node.store.reading() as session:
        actions = session.scalars(select(AuditEvent.action).where(AuditEvent.action.startswith("marked")))
        assert list(actions) == ["marked identifiable", *["marked not identifiable"] * 2]

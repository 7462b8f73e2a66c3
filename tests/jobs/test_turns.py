"""Who goes first when there is a backlog."""

import re

import pytest
from sqlalchemy import update

from burnnode.config import NodeSettings
from burnnode.jobs.analyze import due_analyses
from burnnode.jobs.publish import publishable_studies
from burnnode.records.retry import requeue
from burnnode.records.turns import Urgency
from burnnode.store.database import Store
from burnnode.store.tables import Analysis, Image, Study
from tests.support.console import analyzed, console_node, signed_in
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.records import arrive
from tests.support.waiting import wait_until


@pytest.fixture
def store(tmp_path):
    with Store(NodeSettings(data_dir=tmp_path)) as opened:
        yield opened


def test_senders_take_turns_between_a_person_and_past_studies(store):
    def queue(sender, count, urgency=Urgency.LIVE):
        names.update(
            {arrive(store, ("a",), sender=sender, urgency=urgency).image_id: sender for _ in range(count)}
        )

    names = {}
    queue("P", 2, Urgency.PAST_STUDY)
    queue("A", 6)
    with store.writing() as session:
        session.execute(update(Analysis).where(Analysis.id.in_([3, 4])).values(status="ok"))
    queue("B", 2)
    queue("C", 1, Urgency.PERSON_WAITING)
    with store.reading() as session:
        assert "".join(names[it] for it in due_analyses(session, 20)) == "CABABAAPP"


def test_ward_photo_and_a_sign_off_do_not_wait_behind_a_backlog(tmp_path, pacs):
    gate = tmp_path / "gate"
    with console_node(
        tmp_path, destinations=[pacs.destination], analyzers={"moody": {"gate": str(gate)}}
    ) as node:
        earlier = analyzed(node, picture())
        node.push(
            photo_object(picture("gated")), *(photo_object(picture()) for _ in range(14)), calling="ARCHIVE"
        )
        pulled = photo_object(picture())
        with node.association([pulled], calling="PACS") as association:
            association.send_c_store(pulled, originator_aet="BURNNODE", originator_id=1)
        node.push(photo_object(picture()))
        wait_until((tmp_path / "waiting").exists)
        assert signed_in(node).sign_off(earlier).ok  # while the only worker is held
        gate.touch()
        node.wait_for(pulled, "delivered")
    order = [
        int(line.partition("image ")[2].partition(":")[0])
        for line in node.log.splitlines()
        if " ok in " in line
    ]
    assert order.index(18) <= 4
    assert order.index(17) >= 16


def test_new_photo_passes_a_backlog_of_its_own_sender(tmp_path, pacs):
    gate = tmp_path / "gate"
    with Node(tmp_path, destinations=[pacs.destination], analyzers={"moody": {"gate": str(gate)}}) as node:
        node.push(photo_object(picture("gated")), *(photo_object(picture()) for _ in range(30)))
        node.push(new := photo_object(picture()))
        gate.touch()
        node.wait_for(new, "delivered")
    assert re.findall(r"image (\d+): moody ok", node.log).index("32") <= 6


def test_retried_failures_take_turns_with_a_new_photo(store):
    for _ in range(5):  # each comes to an empty line, and so gets the first turn
        arrive(store, ("a",))
        with store.writing() as session:
            session.execute(update(Analysis).values(status="failed"))
            session.execute(update(Image).values(trouble="failed"))
    assert requeue(store) == (5, 0)
    new = arrive(store, ("a",)).image_id
    with store.reading() as session:
        assert list(due_analyses(session, 20)).index(new) == 1


def test_looking_for_work_costs_no_more_than_the_backlog_is_long(store):
    def steps_after(arrivals):
        for _ in range(arrivals):
            arrive(store, ("a",))
        steps = []
        with store.writing() as session:
            session.execute(update(Study).values(unpublished_change="a change"))
            connection = session.connection().connection.driver_connection
            connection.set_progress_handler(lambda: steps.append(1), 1)
            assert due_analyses(session, 8)
            assert not publishable_studies(session, 8)
            connection.set_progress_handler(None, 1)
        return len(steps)

    assert steps_after(15) * 4 > steps_after(45)

"""The conformance statement's tables, against the code."""

import re

from pydicom import uid

from burnnode.config import NodeSettings
from burnnode.dicom import parser
from burnnode.imaging import limits
from burnnode.imaging.stills import TRANSFER_SYNTAXES
from burnnode.network import listener, lookup, query, sockets
from burnnode.routing import ENDOSCOPIC_CLASSES, PHOTO_CLASSES
from tests.support.charts import sign_chart
from tests.support.console import analyzed, console_node, signed_in
from tests.support.moody import picture
from tests.support.requirements import ROOT

STATEMENT = (ROOT / "docs/conformance.md").read_text()


def table_under(heading):
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", STATEMENT, re.M | re.S)[1]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")]
    return {row[0].strip("`"): row[1].strip("`") for row in rows[1:]}


def named(uids):
    return {it.name: it for it in uids}


def test_classes_and_syntaxes_are_those_of_the_code():
    assert table_under("Classes that are analyzed") == named(PHOTO_CLASSES | ENDOSCOPIC_CLASSES)
    assert table_under("Transfer syntaxes that are decoded") == named(TRANSFER_SYNTAXES)
    assert f"from `{min(uid.MPEGTransferSyntaxes)}` to `{max(uid.MPEGTransferSyntaxes)}`" in STATEMENT
    assert table_under("Query and retrieve") == named(
        [query.FIND, query.MOVE, query.GET, lookup.WORKLIST_FIND]
    )


def test_created_classes_are_those_that_reach_a_pacs(tmp_path, pacs):
    with console_node(tmp_path, destinations=[pacs.destination]) as node, signed_in(node) as client:
        case = analyzed(node, picture())
        assert sign_chart(client, {"age": "30", "head-front.unknown": "100"}).ok
        node.wait_for(case.source, "delivered")
        assert client.submit(f"/images/{case.image}/withdraw", reason="A test").ok
        node.wait_for(case.source, "withdrawn")
    assert table_under("Classes that are created") == named(it.SOPClassUID for it in pacs.of(case.source))


def test_statuses_are_those_of_the_listener():
    answers = [listener.SUCCESS, listener.OUT_OF_RESOURCES, listener.CANNOT_UNDERSTAND]
    assert [int(status, 16) for status in table_under("Statuses")] == answers


def test_limits_are_those_of_the_code():
    node = NodeSettings()
    assert [int(value.replace(",", "")) for value in table_under("Limits").values()] == [
        node.max_object_mb,
        node.min_free_mb,
        limits.MAX_PIXELS,
        limits.MAX_FRAMES,
        parser.MAX_NESTING,
        node.max_associations,
        sockets.TOLERATED_PDU_BYTES,
        sockets.MAX_MESSAGE_BYTES,
        sockets.CONNECT_SECONDS,
        sockets.PDU_SECONDS,
        sockets.MESSAGE_SECONDS,
        sockets.SILENCE_SECONDS,
    ]

"""An Orthanc that forwards all that it stores, the node's own results and notes included."""

import pytest

from tests.support import ohif
from tests.support.archive import text_reports
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import save
from tests.support.orthanc import Orthanc
from tests.support.ports import free_port
from tests.support.rejection import rejected_uids, unrejected
from tests.support.studies import study_of
from tests.support.waiting import wait_until

FORWARD = "function OnStoredInstance(id) SendToModality(id, 'node') end"


@pytest.mark.parametrize("protocol", ["C-STORE", "STOW-RS"])
def test_withdrawal_reaches_the_pacs_and_its_viewer_and_nothing_loops(tmp_path, protocol):
    def settle(count):
        """Until the PACS has that many objects, and has forwarded them all."""
        wait_until(lambda: node.log.count(" from PACS: ") >= count, explain=lambda: node.log[-3000:])
        study = node.wait_for(wrong, "delivered")
        assert (pacs.count(), study.is_problem) == (count, False)
        return study

    (script := tmp_path / "forward.lua").write_text(FORWARD)
    port, (wrong, other) = free_port(), study_of(picture(), picture(seed=1))
    with Orthanc(LuaScripts=[str(script)], DicomModalities={"node": ["BURNNODE", "127.0.0.1", port]}) as pacs:
        dicom = {"ae_title": pacs.aet, "host": "127.0.0.1", "port": pacs.dicom_port}
        destination = dicom if protocol == "C-STORE" else {"url": f"{pacs.url}/dicom-web"}
        with Node(tmp_path, {"port": port}, destinations=[{"name": "pacs", **destination}]) as node:
            pacs.upload(save(wrong, tmp_path / "wrong.dcm"))
            settle(5)
            pacs.upload(save(other, tmp_path / "other.dcm"))
            node.command(
                "withdraw", settle(10).id, "--image", 1, "--reason", "The wrong arm"
            ).check_returncode()
            settle(13)
        held = pacs.instances()
        [report] = text_reports(unrejected(held))
        assert len(rejected_uids(held)) == 6
        if protocol == "C-STORE":
            with ohif.viewer(pacs) as viewer:
                viewer.open_study(wrong.StudyInstanceUID)
                assert "must not be used. Reason: The wrong arm" in viewer.report_text(
                    report.SeriesInstanceUID
                )

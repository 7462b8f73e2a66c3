import re
import signal
import subprocess

import pytest

from burnnode.demo.synthetic import PIXELS_PER_MM, draw_burn_with_marker
from tests.support.console import Client
from tests.support.node import BURNNODE
from tests.support.waiting import wait_until


def test_demo_kept_open_outside_a_terminal_serves_its_result_until_it_is_stopped(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    log = tmp_path / "log"
    with log.open("w") as file:
        command = [BURNNODE, "demo", "--keep-open"]
        demo = subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        wait_until(
            lambda: "Press Ctrl-C" in log.read_text() or demo.poll() is not None, explain=log.read_text
        )
        assert demo.poll() is None, log.read_text()
        home, token = re.search(r"(http\S+)/first-run\?token=(\w+)", log.read_text()).groups()
        with Client(home) as guest, Client(home) as latecomer:
            assert guest.get("/first-run?token=guess").status_code == 403
            page = guest.get(f"/first-run?token={token}").text
            assert "start the demo again" in latecomer.get(f"/first-run?token={token}").text
            assert "7.95% TBSA" in guest.get(f"/first-run?token={token}").text
            assert "Deep partial thickness area" in guest.get("/studies/1").text
        demo.send_signal(signal.SIGTERM)
        assert demo.wait(60) == 0, log.read_text()
    finally:
        demo.kill()
        demo.wait()
    assert "Traceback" not in log.read_text()
    assert not list(scratch.glob("*/node"))

    drawn_cm2 = draw_burn_with_marker()[1].sum() / (10 * PIXELS_PER_MM) ** 2
    assert float(re.search(r"([\d.]+) cm²", page)[1]) == pytest.approx(drawn_cm2, rel=0.2)
    names = {path.name for path in tmp_path.rglob("*-1.dcm")}
    kinds = ("photo", "seg", "outline", "overlay", "report", "assessment", "summary", "summary-pdf")
    assert names == {f"{kind}-1.dcm" for kind in kinds}
    assert "Signed by Demo example" in page
    assert ("Out of date" in page, "No scale" in page) == (False, False)

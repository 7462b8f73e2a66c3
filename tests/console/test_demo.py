import re
import signal
import subprocess

from tests.support.console import PASSWORD, REVIEWER, Client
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
        with Client(home) as client:
            client.submit("/first-run", token=token, username="first", full_name=REVIEWER, password=PASSWORD)
            assert "Burn area" in client.get("/studies/1").text
        demo.send_signal(signal.SIGTERM)
        assert demo.wait(60) == 0, log.read_text()
    finally:
        demo.kill()
        demo.wait()
    assert "Traceback" not in log.read_text()
    assert not list(scratch.glob("*/node"))

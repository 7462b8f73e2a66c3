"""DCMTK's receiver, which takes only what it is told to."""

import os
import subprocess
from contextlib import contextmanager

from burnnode.config import Peer
from tests.support.ports import free_port, is_listening
from tests.support.requirements import program
from tests.support.waiting import wait_until


@contextmanager
def storescp(folder, *options):
    folder.mkdir()
    port = free_port()
    command = [program("storescp"), *options, "--output-directory", folder, str(port)]
    with subprocess.Popen(command, env=os.environ | {"TCP_NODELAY": "1"}) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield Peer(ae_title="PACS", host="127.0.0.1", port=port)
        finally:
            process.kill()

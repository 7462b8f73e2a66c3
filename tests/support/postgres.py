"""A PostgreSQL server for one test, from Debian's package."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.ports import free_port
from tests.support.requirements import lacking
from tests.support.waiting import wait_until


@contextmanager
def postgres():
    """Gives the database's URL."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None or not (programs / "initdb").exists():
        lacking("needs the Debian package postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    port = str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        initdb = [
            programs / "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=burnnode",
            "-E",
            "UTF8",
            folder,
        ]
        subprocess.run(initdb, check=True, capture_output=True, user=user, cwd=folder)
        command = [programs / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", folder]
        with subprocess.Popen(command, user=user, cwd=folder, stderr=subprocess.DEVNULL) as server:
            try:
                ready = [programs / "pg_isready", "--quiet", "-h", "127.0.0.1", "-p", port]
                wait_until(lambda: subprocess.run(ready).returncode == 0)
                yield f"postgresql://burnnode@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)

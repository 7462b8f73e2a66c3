"""A real `burnnode serve` in a process of its own."""

import os
import re
import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import tomli_w
from pynetdicom import AE, build_context, evt

from burnnode.config import read_config
from burnnode.network.sockets import guard_connection
from burnnode.records.progress import latest_studies
from burnnode.store.database import Store
from tests.support import plugins
from tests.support.preloaded import Preloaded
from tests.support.waiting import wait_until

BURNNODE = str(Path(sys.executable).with_name("burnnode"))


def burnnode(*arguments, **keywords):
    return subprocess.run([BURNNODE, *map(str, arguments)], capture_output=True, text=True, **keywords)


class Node:
    """`node` and `tables` are the config's. By default, photos go to the quick test plugin.

    A `cold` one starts in a new interpreter, for tests of its memory, its speed or its exit.
    """

    def __init__(self, folder, node=(), *, cold=False, **tables):
        self.folder = folder
        self._launch = subprocess.Popen if cold else Preloaded
        self.config = folder / "burnnode.toml"
        self.data_dir = folder / "data"
        self.environment = os.environ | {
            "PYTHONPATH": plugins.install(folder / "site", moody="tests.support.moody")
        }
        defaults = {
            "port": 0,
            "data_dir": "data",
            "quiet_seconds": 0.2,
            "workers": 1,
            "burn_analyzers": ["moody"],
        }
        tables = {"node": defaults | dict(node), "console": {"port": 0}} | tables
        self.config.write_text(tomli_w.dumps(tables))
        self.process = self.port = None
        self._log = folder / "node.log"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            earlier = len(self.log)
            command = [BURNNODE, "serve", "--config", self.config]
            self.process = self._launch(command, stdout=log, stderr=log, env=self.environment)

        def listening():
            assert self.process.poll() is None, self.log
            return re.search(r"listening as .*:(\d+)\n", self.log[earlier:])

        try:
            self.port = int(wait_until(listening, explain=lambda: self.log)[1])
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def reconfigure(self, **tables):
        self.config.write_text(tomli_w.dumps(tomllib.loads(self.config.read_text()) | tables))

    def command(self, *arguments, **keywords):
        return burnnode(*arguments, "--config", self.config, env=self.environment, **keywords)

    @contextmanager
    def association(self, datasets, called="BURNNODE", calling="WARD"):
        kinds = {(dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID) for dataset in datasets}
        contexts = [build_context(*kind) for kind in kinds]
        handlers = [(evt.EVT_CONN_OPEN, guard_connection)]  # or the test itself can lose an answer
        association = AE(calling).associate("127.0.0.1", self.port, contexts, called, evt_handlers=handlers)
        try:
            yield association
        finally:
            association.release()

    def push(self, *datasets, **titles):
        """Send in one association, and give the statuses."""
        with self.association(datasets, **titles) as association:
            return [association.send_c_store(dataset).Status for dataset in datasets]

    def store(self):
        return Store(read_config(self.config).node)

    def wait_for(self, source, *states):
        """The progress of the study of `source`, once it is in one of the states."""
        with self.store() as store:

            def reached():
                with store.reading() as session:
                    studies = [it for it in latest_studies(session, 100) if it.uid == source.StudyInstanceUID]
                return studies and all(study.state in states for study in studies) and studies[0]

            return wait_until(reached, explain=lambda: self.log[-3000:])

"""`burnnode`, forked from a process that has done its imports, as those take most of a node's start."""

import multiprocessing
import os
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["burnnode.cli", "burnnode.node", __name__])


class Preloaded:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, command, stdout, stderr, env):
        arguments = [command, [stdout.name, stderr.name], env]
        self._process = _CONTEXT.Process(target=_run, args=arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, seconds):
        self._process.join(seconds)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("burnnode", seconds)
        return self.poll()


def _run(command, outputs, environment):
    from burnnode.cli import app

    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = environment["PYTHONPATH"].split(os.pathsep)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    app(list(map(str, command[1:])))

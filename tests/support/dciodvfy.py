"""David Clunie's validator, which checks an object against its IOD."""

import subprocess

from tests.support.requirements import program


def errors(path):
    """The lines that report an error. Warnings, such as for a private coding scheme, are left out."""
    run = subprocess.run([program("dciodvfy"), path], capture_output=True, text=True, errors="replace")
    lines = (run.stdout + run.stderr).splitlines()
    found = [line for line in lines if "Error" in line or line.startswith("Abort")]
    return found or ([f"dciodvfy exited with {run.returncode}: {lines}"] if run.returncode else [])

"""`make bench`, or `make bench ONLY="pushing receiving"`: each benchmark in a process of its own."""

import os
import subprocess
import sys

BENCHMARKS = [
    "receiving",  # first: some file systems are slow to make files just after many were deleted
    "pushing",
    "console",
    "files",
    "plain_pipeline",
    "research",
    "tensor_paper",
    "bam_search",
    "reading",
    "markers",
    "video",
    "study_list",
]

failed = []
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    command = [sys.executable, "-u", "-m", f"tests.benchmarks.{name}"]
    if subprocess.run(command, env=os.environ | {"TCP_NODELAY": "1"}).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)

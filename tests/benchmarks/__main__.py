"""`make bench`, or `make bench ONLY="pushing receiving"`: each benchmark in a process of its own.

`NAME:A,B` gives a benchmark the arguments A and B.
"""

import os
import re
import subprocess
import sys

BENCHMARKS = [
    "receiving",  # first: some file systems are slow to make files just after many were deleted
    "against_release",
    "pushing",
    "console",
    "review_queue",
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
    module, *arguments = re.split("[:,]", name)
    command = [sys.executable, "-u", "-m", f"tests.benchmarks.{module}", *arguments]
    if subprocess.run(command, env=os.environ | {"TCP_NODELAY": "1"}).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)

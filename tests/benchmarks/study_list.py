"""How long the console's study list takes with 100,000 studies: `python -m tests.benchmarks.study_list`."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import insert

from burnnode.outcome import Algorithm, Outcome
from burnnode.store.tables import (
    Analysis,
    Delivery,
    Image,
    Patient,
    Report,
    ResultFile,
    Revision,
    Study,
    Version,
)
from tests.support.console import PASSWORD, bare_console

STUDIES = 100_000
REPEATS = 7
PAGES = {
    "newest": "/",
    "oldest": "/?before=30",
    "search, one patient": "/?q=testname17+probe",
    "search, no match": "/?q=nobody",
    "search, no match, not ASCII": "/?q=müller",
    "search by date, no match": "/?q=3+Jan+2024",
    "search by state": "/?q=delivered",
    "search by UID": "/?q=2.25.1.1.17",
    "to review": "/?show=unreviewed",
    "signed off": "/?show=reviewed",
    "problems": "/?show=problems",
    "patient page": "/patients/17",
    "review queue": "/queue",
    "review queue, next photos": "/queue/next",
}
OUTCOME = Outcome(status="ok", algorithm=Algorithm(name="dense")).model_dump(mode="json")
ROWS = {
    Patient: lambda n: {
        "identifier": f"TEST-{n}",
        "name": f"Testname{n}^Probe",
        **dict.fromkeys(["issuer", "birth_date", "sex", "only_in_study"], ""),
    },
    Study: lambda n: {
        "uid": f"2.25.1.1.{n}",
        "patient_id": n,
        "date": "20240102",
        "description": "Burn clinic photographs",
        "quiet_at": 0,
        "trial": False,
    },
    # Only the oldest studies are reviewed, so that list has to look furthest.
    Image: lambda n: {
        "study_id": n,
        "is_aside": False,
        "review": "due" if n >= 50 else "signed",
        "queue": 0,
        "doubt": (0.5 if n % 2 else n * 7919 % 500 / 1000) if n >= 50 else None,
        "kind": "photo",
        "trouble": None if n % 1000 else "failed",
        **dict.fromkeys(["part", "side", "taken", "route_reason"], ""),
    },
    Version: lambda n: {
        **dict.fromkeys(["image_id", "study_id", "patient_id"], n),
        "digest": f"{n:064}",
        "sop_instance_uid": f"2.25.2.{n}",
        **dict.fromkeys(["sop_class_uid", "calling_ae"], ""),
    },
    Analysis: lambda n: {"image_id": n, "analyzer": "dense", "key": "", "status": "ok"},
    Revision: lambda n: {
        **dict.fromkeys(["image_id", "version_id", "analysis_id"], n),
        "subject": "Burn",
        "analyzer": "dense",
        "status": "ok",
        "outcome": OUTCOME,
    },
    Report: lambda n: {
        "study_id": n,
        "covers_study": True,
        "is_verified": False,
        "contents_key": "",
        "summaries": {},
    },
    ResultFile: lambda n: {
        "study_id": n,
        "report_id": n,
        "role": "report",
        "name": "report.dcm",
        "digest": f"{n:064}",
    },
    Delivery: lambda n: {"study_id": n, "file_id": n, "destination": "pacs", "status": "delivered"},
}


def fill(store):
    with store.writing() as session:
        for table, row in ROWS.items():
            session.execute(insert(table.__table__), [row(n) for n in range(1, STUDIES + 1)])


def milliseconds(client, path):
    """Wall-clock and CPU time, the client's included."""
    wall, cpu = time.perf_counter(), time.process_time()
    if path == "/queue/next":
        response = client.post(path, json={"tab": "bench"}, headers={"X-CSRF-Token": client.csrf})
    else:
        response = client.get(path, allow_redirects=False)
    assert response.status_code == 200
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def main():
    with TemporaryDirectory() as folder, bare_console(Path(folder)) as (client, token, store):
        fill(store)
        client.submit("/first-run", token=token, username="test", full_name="Test", password=PASSWORD)
        print(f"{STUDIES:,} studies, median of {REPEATS}\n{'':<30}{'wall ms':>8}{'CPU ms':>8}")
        for name, path in PAGES.items():
            times = [milliseconds(client, path) for _ in range(REPEATS)]
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            print(f"{name:<30}{wall:>8.0f}{cpu:>8.0f}")


if __name__ == "__main__":
    main()

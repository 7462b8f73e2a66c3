"""After a change of format, `python -m tests.store.write_released N` adds what this release stores."""

import os
import shutil
import signal
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from burnnode_plugins import tensor
from tests.support.archive import Archive
from tests.support.charts import sign_chart
from tests.support.console import (
    DAB,
    ERASE_ALL,
    PASSWORD,
    REVIEWER,
    Client,
    analyzed,
    console_node,
    first_run_link,
    png,
)
from tests.support.moody import picture
from tests.support.objects import photo_object
from tests.support.waiting import wait_until

HAND = {"BodyPartExamined": "HAND", "Laterality": "L", "PatientID": "TEST-reviewed"}
LINE = {"start": [0, 0], "end": [50, 0], "millimetres": 100}


def plain(mood="calm"):
    pixels = picture(mood)
    pixels[1:][pixels[1:, :, 0] == pixels[1:, :, 1]] = 128  # without its noise, it packs small
    return pixels


def review(node):
    home, token = first_run_link(node).split("/first-run?token=")
    reviewer, colleague = Client(home), Client(home)
    reviewer.submit("/first-run", token=token, username="reviewer", full_name=REVIEWER, password=PASSWORD)
    command = ["accounts", "add", "colleague", "--name", "Test Colleague"]
    node.command(*command, input=f"{PASSWORD}\n" * 2).check_returncode()
    colleague.sign_in("colleague")

    mended = analyzed(node, plain(), "PATCHWORK", StudyDate="20240301", **HAND)
    edits = {"steps": [{"tool": "cluster", "region": 1, "tissue": 2}], "line": LINE, "tissues_checked": True}
    accepted = {"Burn depth": "superficial"}
    colleague.sign_off(mended, comment="Looks clean", findings=accepted, **edits).raise_for_status()
    edits["findings"] = {"Burn depth": "full-thickness"}
    reviewer.sign_off(mended, after=reviewer.last_review(mended), **edits).raise_for_status()
    erased = analyzed(node, plain(), StudyDate="20240311", IssuerOfPatientID="PACS", **HAND)
    reviewer.sign_off(erased, steps=[ERASE_ALL], line=LINE).raise_for_status()
    clip = analyzed(node, np.stack([plain(), plain()[::-1]]), PatientID="TEST-clip")
    reviewer.sign_off(clip, frame=2).raise_for_status()
    trial = reviewer.submit("/upload", [("photos", ("a.png", png(plain())))]).url.removeprefix(home)
    assigned = reviewer.submit(f"{trial}/assign", patient_id="TEST-assigned", taken="2024-05-06").url
    wait_until(lambda: "Delivered</span>" in reviewer.get(assigned.removeprefix(home)).text)
    analyzed(node, plain("raise"), states=["failed"], PatientID="TEST-failed")
    analyzed(node, plain("decline"), states=["delivered", "failed"], PatientID="TEST-refused")
    chart = {"age": "30", "left-hand-front.full-thickness": "80"}
    sign_chart(reviewer, chart, patient=2).raise_for_status()
    node.wait_for(clip.source, "delivered")
    return reviewer


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


target = Path(__file__).with_name("released") / f"format-{sys.argv[1]}.tar.xz"
with TemporaryDirectory() as name:
    os.chdir(folder := Path(name))
    with Archive() as pacs, console_node(folder, destinations=[pacs.destination]) as node:
        reviewer = review(node)
        pacs.stop()
        undelivered = analyzed(node, plain(), states=["delivering"], PatientID="TEST-calm")
        reviewer.sign_off(undelivered, steps=[DAB]).raise_for_status()
        node.wait_for(undelivered.source, "delivering")
        node.command("export", "--out", "export").check_returncode()
        (folder / "case-1.png").write_bytes(png(plain()))
        node.command("import", "case-1.png", "--cohort", "past").check_returncode()
        wait_until(lambda: "1 analyzed" in node.command("cohorts", "list").stdout)
        node.push(photo_object(plain("gated"), PatientID="TEST-gated"))
        wait_until((folder / "waiting").exists)
        node.push(photo_object(plain("chatter"), PatientID="TEST-chatter"))
        node.stop(signal.SIGKILL)
    shutil.copytree(Path(tensor.__file__).with_name("model"), folder / "model")
    with tarfile.open(target, "x:xz") as archive:
        for part in ("data", "model", "export"):
            archive.add(part, filter=anonymous)

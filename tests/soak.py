"""Push images while all that can go wrong does, then count the results. Needs root, to mount a small disk.

The full run is `python -m tests.soak`; tests/test_soak.py is a short one.
"""

import random
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from pydicom import uid
from pydicom.encaps import encapsulate
from sqlalchemy import select

from burnnode.records.progress import latest_studies
from burnnode.store.tables import Version
from tests.support.archive import ABORT, Archive, text_reports, words_of
from tests.support.encodings import jpeg_of
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.ports import free_port
from tests.support.readings import references
from tests.support.requirements import lacking
from tests.support.studies import study_of
from tests.support.waiting import wait_until

STUDY_SIZE = 5
RESULTS_PER_IMAGE = {"photo": 1, "SEG": 1, "outline": 1, "overlay": 1}
ABORTED_SHARE = 0.03


@dataclass
class Tally:
    wrong: list  # images without exactly one set of results, or missing from the reports
    failed: list  # the remarks of failed studies
    resent: int  # objects that the PACS got again, the same to the byte
    altered: int  # objects that it got again with other content
    refusals: int
    aborts: int
    memory_mb: list  # of the serving process, before each kill and at the end


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        lacking("needs the right to mount a tmpfs")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Soak:
    def __init__(self, node, pacs, seed):
        self.node, self.pacs, self.rng = node, pacs, random.Random(seed)
        self.acknowledged, self.refusals, self.memory_mb = [], [], []
        self.allowed = 0  # the senders are let through in stages, so that every mishap meets traffic
        self.over = False

    def send(self, numbered):
        """As a PACS does: again and again, until it hears Success."""
        for number, source in numbered:
            while not self.over:
                with suppress(RuntimeError, AttributeError, OSError):  # the node died under us
                    if number < self.allowed:
                        if self.node.push(source) == [0]:
                            self.acknowledged.append(source)
                            break
                        self.refusals.append(source)
                time.sleep(0.3)

    def kill(self):
        time.sleep(self.rng.uniform(0, 1.2))  # to land in a different stage each time
        self.note_memory()
        self.node.stop(signal.SIGKILL)
        self.node.start()

    def damage_a_file(self):
        """One more image comes into a study. Its stored file is emptied before its analysis has ended."""
        neighbour = self.acknowledged[-1]
        source = photo_object(picture("gated"), StudyInstanceUID=neighbour.StudyInstanceUID)
        assert self.node.push(source) == [0]
        self.node.stop(signal.SIGKILL)
        with self.node.store() as store, store.reading() as session:
            digest = session.scalar(select(Version.digest).filter_by(sop_instance_uid=source.SOPInstanceUID))
            store.files.path(digest).write_bytes(b"")
        self.node.start()

    def note_memory(self):
        self.memory_mb.append(psutil.Process(self.node.process.pid).memory_info().rss >> 20)

    @contextmanager
    def full_disk(self):
        filler = self.node.data_dir / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        yield
        filler.unlink()

    def run_mishaps(self, images, kills):
        mishaps = ["kill"] * kills
        for place, mishap in [(0.8, "disk"), (0.6, "pacs up"), (0.3, "pacs down"), (0.1, "damage")]:
            mishaps.insert(int(place * kills), mishap)
        for done, mishap in enumerate(mishaps):
            # Half of a stage is through before the mishap, and the rest is on its way.
            self.allowed = images * (2 * done + 1) // (2 * len(mishaps))
            wait_until(lambda: len(self.acknowledged) >= self.allowed, 300, lambda: self.node.log[-3000:])
            if mishap == "disk":
                with self.full_disk():
                    self.allowed = images * (done + 1) // len(mishaps)
                    wait_until(lambda: len(self.refusals) >= 5, explain=lambda: self.node.log[-3000:])
            else:
                self.allowed = images * (done + 1) // len(mishaps)
                steps = {"kill": self.kill, "damage": self.damage_a_file}
                (steps | {"pacs down": self.pacs.stop, "pacs up": self.pacs.start})[mishap]()


def blemish(source):
    """As some cameras write it: a JPEG with no end marker, under a header with no PlanarConfiguration."""
    stream = jpeg_of(source.pixel_array)[:-2]
    source.PixelData, source.PhotometricInterpretation = encapsulate([stream]), "YBR_FULL_422"
    source.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    source["PixelData"].is_undefined_length, source["PixelData"].VR = True, "OB"
    del source.PlanarConfiguration


def soak(folder, images, senders, kills, seed):
    def abort_at_times(_):
        aborts.append(rng.random() < ABORTED_SHARE)
        return ABORT if aborts[-1] else 0

    rng, aborts = random.Random(seed), []
    poisoned, blemished = rng.sample(range(images), 2)
    pictures = [
        picture("segfault" if number == poisoned else "calm", seed=number) for number in range(images)
    ]
    sources = [it for at in range(0, images, STUDY_SIZE) for it in study_of(*pictures[at : at + STUDY_SIZE])]
    blemish(sources[blemished])
    settings = {"port": free_port(), "workers": 2, "min_free_mb": 20}
    with (
        small_disk(folder / "data", 60 + 3 * images),
        Archive(answer=abort_at_times, syntaxes=uid.UncompressedTransferSyntaxes) as pacs,
        Node(folder, settings, cold=True, destinations=[pacs.destination | {"with_photos": True}]) as node,
        ThreadPoolExecutor(senders) as threads,
    ):
        run, numbered = Soak(node, pacs, seed), list(enumerate(sources))
        sending = [threads.submit(run.send, numbered[first::senders]) for first in range(senders)]
        try:
            run.run_mishaps(images, kills)
            wait_until(lambda: all(sender.done() for sender in sending), 300, lambda: node.log[-3000:])
        finally:
            run.over = True
        assert len(run.acknowledged) == images
        with node.store() as store:

            def ended():
                time.sleep(0.5)
                with store.reading() as session:
                    studies = latest_studies(session, images)
                return all(study.state in ("delivered", "failed") for study in studies) and studies

            studies = wait_until(ended, 120 + images, lambda: node.log[-3000:])
        run.note_memory()

    copies = defaultdict(list)
    for result in pacs.received:
        copies[result.SOPInstanceUID].append(result)
    distinct = [same[0] for same in copies.values()]
    return Tally(
        wrong=_without_one_set(sources, distinct, sources[poisoned]),
        failed=sorted(remark for study in studies if study.state == "failed" for remark in study.remarks),
        resent=len(pacs.received) - len(copies),
        altered=sum(copy != same[0] for same in copies.values() for copy in same[1:]),
        refusals=len(run.refusals),
        aborts=sum(aborts),
        memory_mb=run.memory_mb,
    )


def _without_one_set(sources, results, poisoned):
    counts = defaultdict(Counter)
    for result in results:
        kind = "SEG" if result.Modality == "SEG" else "outline" if result.Modality == "SR" else "overlay"
        if result.Modality == "XC":
            counts[result.SOPInstanceUID]["photo"] += 1
        elif not text_reports([result]):
            for image in references(result):
                # Each revision of a study's outline report draws its photos again.
                counts[image][kind] = 1 if kind == "outline" else counts[image][kind] + 1
    reported = {word for report in text_reports(results) for word in words_of(report).split()}
    return [
        (source.SOPInstanceUID, counts[source.SOPInstanceUID])
        for source in sources
        if source.SOPInstanceUID not in reported
        or counts[source.SOPInstanceUID] != ({} if source is poisoned else RESULTS_PER_IMAGE)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tally = soak(Path(scratch), images=1000, senders=20, kills=50, seed=1)
    print(tally)  # noqa: T201
    raise SystemExit(bool(tally.wrong or tally.altered or len(tally.failed) != 2))

"""Bringing files into a cohort. Each is recorded by itself, so a run can be interrupted and repeated."""

import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from pydicom import dcmread
from pydicom.uid import generate_uid
from sqlalchemy import select

from burnnode.api import Kind
from burnnode.dicom.attributes import indexable
from burnnode.dicom.header import add_preamble, has_preamble, is_dicom, read_header, read_whole_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import UnreadableImage, refusing
from burnnode.dicom.visit import Visit
from burnnode.imaging.containers import is_video
from burnnode.intake.pixels import fingerprint
from burnnode.intake.receiver import require_acceptable
from burnnode.network.spool import NoRoom, is_disk_full
from burnnode.records import ChangeRefused
from burnnode.records.arrivals import Arrival, add_image
from burnnode.records.cohorts import CaseRow, open_cohort, relist
from burnnode.records.turns import Urgency
from burnnode.routing import AIRWAY_ANALYZER, OWN_RESULT
from burnnode.runner.pool import AnalyzerPool
from burnnode.runner.process import WorkFailed
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.database import Store
from burnnode.store.files import Damaged

IMPORT_AE = "IMPORT"
NO_PATIENT = "UNKNOWN"  # a placeholder, so it joins no two studies
NO_ROW = CaseRow("", None, Site(), {})


@dataclass(frozen=True)
class Case:
    """A file to import, and the name by which its owner knows it."""

    path: Path
    name: str
    case_row: CaseRow = NO_ROW


class ImportStatus(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    KNOWN = "there already"
    SKIPPED = "skipped"
    REFUSED = "refused"


class Imported(NamedTuple):
    name: str
    status: ImportStatus
    remark: str = ""


class Import:
    """Raises `ChangeRefused` or `OSError` if it cannot go on."""

    def __init__(
        self, store: Store, pool: AnalyzerPool, cohort: str, actor: str, analyzers: Sequence[str] = ()
    ) -> None:
        self._store, self._pool, self._actor, self._analyzers = store, pool, actor, tuple(analyzers)
        with store.writing() as session:
            self.cohort = open_cohort(session, cohort)
            files = session.scalars(select(ImportedFile).filter_by(cohort_id=self.cohort.id))
            self._known = {it.fingerprint: it for it in files}
        self._names = {it.name for it in self._known.values()}

    def run(self, cases: Sequence[Case]) -> Iterator[Imported]:
        """What became of each, in order."""
        prints = list(self._pool.map(_fingerprint, cases))
        names = {content: it.name for content, it in self._known.items()}
        firsts: dict[str, Case] = {}
        for case, content in zip(cases, prints, strict=True):  # among copies, the known name keeps its place
            if isinstance(content, str) and (content not in firsts or case.name == names.get(content)):
                firsts[content] = case
        self._sites = list(dict.fromkeys(case.case_row.site for case in cases))

        def prepare(index: int) -> Imported | Path | None:
            case, content = cases[index], prints[index]
            if isinstance(content, UnreadableImage):
                return Imported(case.name, ImportStatus.REFUSED, str(content))
            if (first := firsts[content]) is not case:
                status = (
                    ImportStatus.SKIPPED
                    if first.case_row.stated == case.case_row.stated
                    else ImportStatus.REFUSED
                )
                return Imported(case.name, status, f"it is the same picture as {first.name}")
            if content in self._known:
                return None
            try:
                self._write(case, content, out := scratch / str(index), index + 1)
            except (UnreadableImage, WorkFailed) as error:
                return Imported(case.name, ImportStatus.REFUSED, str(error))
            return out

        with self._store.files.scratch() as scratch:
            for case, content, made in zip(
                cases, prints, self._pool.map(prepare, range(len(cases))), strict=True
            ):
                if isinstance(made, Imported):
                    yield made
                else:
                    yield self._add(case, str(content), made) if made else self._relist(case, str(content))

    def _write(self, case: Case, content: str, out: Path, number: int) -> None:
        if is_disk_full(out.parent, self._pool.config.node):
            raise ChangeRefused("the node's disk is nearly full; free some space, then import again")
        if is_dicom(case.path):
            _copy(case.path, out, case.case_row.patient)
            return
        accepts: list[Kind] = (
            self._pool.listings[self._analyzers[0]].accepts if self._analyzers else ["photo"]
        )
        day = case.case_row.day
        if is_video(case.path):
            if not self._analyzers:
                raise UnreadableImage(f"it is a video; for a bronchoscopy, give --analyzer {AIRWAY_ANALYZER}")
        elif day is None and (taken := self._pool.photo_info(case.path).taken):
            day = taken.date()
        patient, site = case.case_row.patient, case.case_row.site
        study = [self.cohort.key, *([patient, str(day)] if patient else [content])]
        visit = Visit(
            Demographics(patient or NO_PATIENT),
            study_uid=generate_uid(entropy_srcs=study),
            series_uid=generate_uid(entropy_srcs=[*study, "series", *site]),
            instance_uid=generate_uid(entropy_srcs=[self.cohort.key, "photo", content]),
            series_number=1 + self._sites.index(site),
            site=site,
            day=day,
        )
        if reason := self._pool.wrap(
            case.path, "photo" if "photo" in accepts else accepts[0], out, visit, number
        ):
            raise UnreadableImage(reason)

    def _add(self, case: Case, content: str, path: Path) -> Imported:
        try:
            require_acceptable(header := read_whole_header(path))
        except (UnreadableImage, NoRoom) as error:
            return Imported(case.name, ImportStatus.REFUSED, str(error))
        route = self._pool.router.route(header, self._pool.router.own_title, IMPORT_AE, self._analyzers)
        if not route.analyzers:
            return Imported(
                case.name,
                ImportStatus.SKIPPED if route.reason == OWN_RESULT else ImportStatus.REFUSED,
                route.reason,
            )
        digest, case_row = self._store.files.keep(path), case.case_row
        arrival = Arrival(
            header, digest, route, IMPORT_AE, self._actor, False, Urgency.COHORT, self.cohort.id
        )
        arrival.image |= {key: value for key, value in case_row.site._asdict().items() if value}
        if case_row.day and not str(arrival.image["taken"]).startswith(day := f"{case_row.day:%Y%m%d}"):
            arrival.image["taken"] = day
        own = {"cohort_id": self.cohort.id, "fingerprint": content}
        said = {
            "stated": case_row.stated,
            "columns": case_row.columns,
            "record_number": case_row.record_number,
            "id_in_file": indexable(read_header(case.path), "PatientID") if is_dicom(case.path) else "",
        }
        with self._store.recording([digest]) as session:
            if session.get(Cohort, self.cohort.id) is None:
                raise ChangeRefused("the cohort has been removed meanwhile")
            if session.scalar(select(ImportedFile.id).filter_by(**own)):  # by another import, meanwhile
                return Imported(case.name, ImportStatus.KNOWN)
            image_id = add_image(session.connection(), arrival, time.time()).image_id
            session.add(ImportedFile(image_id=image_id, name=case.name, **own, **said))
        twice = (
            "the cohort has another picture of that name; both are kept" if case.name in self._names else ""
        )
        return Imported(case.name, ImportStatus.ADDED, twice)

    def _relist(self, case: Case, content: str) -> Imported:
        try:
            changed = case.case_row is not NO_ROW and relist(
                self._store, self._known[content].id, case.name, case.case_row, self._actor
            )
        except (ChangeRefused, Damaged) as error:
            return Imported(case.name, ImportStatus.REFUSED, str(error))
        return Imported(case.name, ImportStatus.CHANGED if changed else ImportStatus.KNOWN)


def _fingerprint(case: Case) -> str | UnreadableImage:
    try:
        return fingerprint(case.path)
    except UnreadableImage as error:
        return error


def _copy(source: Path, out: Path, patient: str) -> None:
    """As it is, unless the case list gives it to another patient."""
    named = Demographics.of(read_whole_header(source))
    (shutil.copyfile if has_preamble(source) else add_preamble)(source, out)
    if patient not in ("", named.patient_id):
        with refusing("the object"):
            dataset = dcmread(out)
            dataset.decode()
            dataset.SpecificCharacterSet = "ISO_IR 192"
            named._replace(patient_id=patient, issuer="", name="").write_to(dataset)
            dataset.save_as(out)

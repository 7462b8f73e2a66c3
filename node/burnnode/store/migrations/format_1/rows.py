"""From the copies of format 1's tables to format 2's. Studies, images, analyses and files keep their ids."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import sqlalchemy as sa

from burnnode.store.migrations.format_1 import outcomes
from burnnode.store.migrations.format_1.outcomes import BURN, Json
from burnnode.store.migrations.format_1.patients import people

_SUCCEEDED = ("ok", "no-finding")
_LIVE = 500_000_001  # the first turn of work that is neither urgent nor pulled


class Copier:
    def __init__(
        self,
        connection: sa.Connection,
        tables: Mapping[str, sa.Table],
        burn_analyzers: Sequence[str],
        names_burn: Callable[[str], bool],
    ) -> None:
        self._names_burn = names_burn
        self._connection, self._tables, self._burn_analyzers = connection, tables, list(burn_analyzers)
        self._ids = {
            table: count(1 + (connection.scalar(sa.text(f"SELECT max(id) FROM old_{old}")) or 0))
            for table, old in {
                "revisions": "analyses",
                "reports": "reports",
                "result_files": "result_files",
            }.items()
        }

    def copy_all(self) -> None:
        studies = self._connection.execute(sa.text("SELECT * FROM old_studies ORDER BY id")).all()
        owners = people(studies)
        names = {owners[it.id]: it.patient_name for it in reversed(studies) if it.name_key}
        patients = {person: number for number, person in enumerate(dict.fromkeys(owners.values()), start=1)}
        for person, number in patients.items():
            unknown = {"birth_date": "", "sex": "", "created_at": 0}
            self._add("patients", person._asdict(), id=number, name=names.get(person, ""), **unknown)
        # An added issuer made a second row for one patient's study. Now they are one.
        merged: dict[tuple[str, int], int] = {}
        new_ids = {}
        for old in studies:
            patient = patients[owners[old.id]]
            new_ids[old.id] = study = merged.setdefault((old.uid, patient), old.id)
            if study == old.id:
                self._add("studies", old._asdict(), patient_id=patient, trial=bool(old.trial))
            self._copy_study(old.id, study, patient, self._names_burn(old.description))
        for it in self._connection.execute(sa.text("SELECT * FROM old_assignments")).all():
            self._set("studies", it.trial_id, assigned_to_id=new_ids[it.study_id])

    def _copy_study(self, old_id: int, study: int, patient: int, burn_stated: bool) -> None:
        analyses = [
            it
            for image in self._old("images", study_id=old_id)
            for it in self._copy_image(image, study, patient, burn_stated)
        ]
        finished = [it for it in analyses if it["outcome"]]
        for report in self._old("reports", study_id=old_id):
            files, name = self._old("result_files", report_id=report["id"]), report["analyzer"]
            conclusion = report["conclusion"]
            said = {"summaries": {name: conclusion}, "problem": None if files else conclusion["reason"]}
            cited = {
                it["image_id"]: it["id"]
                for it in finished
                if it["analyzer"] == name and 0 < (it["report_id"] or 0) <= report["id"]
            }
            self._add_report(report | said, study, files, list(cited.values()), is_verified=False)
        if any(analysis["report_id"] is None for analysis in finished):
            self._set("studies", study, unpublished_change=finished[-1]["key"])
        for it in self._old("deliveries", study_id=old_id):
            self._add(
                "deliveries",
                it,
                study_id=study,
                may_have_arrived=it["status"] == "delivered",
                is_revoked=False,
            )

    def _copy_image(self, old: Json, study: int, patient: int, burn_stated: bool) -> list[Json]:
        """Gives its analyses. An image's one version, and an analysis's revision, get its id."""
        part, _, side = old["body_part"].rpartition(" ")
        if side not in ("L", "R", "B"):
            part, side = part if side == "U" else old["body_part"], ""
        facts = {"part": part, "side": side, "taken": old["taken"]}
        is_aside = old["route_reason"] == "it is one of burnnode's own results"
        self._add("images", old | facts, study_id=study, is_aside=is_aside)
        owners = {"image_id": old["id"], "study_id": study}
        conflict = "other-pixels" if old["warning"] else None
        self._add("versions", old | owners, patient_id=patient, standing="stands", conflict=conflict)

        analyses, revisions, reviews = self._old("analyses", image_id=old["id"]), {}, []
        for it in analyses:
            self._add("analyses", it, by_pixels=False, sender="", turn=_LIVE + it["id"])
            if it["outcome"]:
                outcome = outcomes.of_analysis(it["outcome"], facts, self._burn_analyzers)
                outcome["burn_stated"] = burn_stated
                rank = [*self._burn_analyzers, it["analyzer"]].index(it["analyzer"])
                # Analyses that were asked for together must not pass for the cure of one another.
                ended = {"created_at": it["created_at"] + 1, "analysis_id": it["id"], "rank": rank}
                revisions[it["id"]] = self._add_revision(it | ended, old["id"], outcome)
            for file in self._old("result_files", analysis_id=it["id"]):
                is_photo = file["name"] in ("photo", "source.dcm")
                self._add_file(file | owners, revision_id=None if is_photo else it["id"])
            reviews += self._old("reviews", analysis_id=it["id"])
        signed: list[Json] = []
        for review in sorted(reviews, key=lambda it: it["id"]):
            signed.append(self._copy_review(review, revisions[review["analysis_id"]], signed, owners))
        self._derive_states(old["id"], list(revisions.values()), signed)
        return analyses

    def _copy_review(self, old: Json, base: Json, earlier: Sequence[Json], owners: Json) -> Json:
        of_frame = [it for it in earlier if it["frame"] == old["frame"]]
        text = old["edits"]["comment"]
        # The editor used to fill in the last comment, whoever had written it.
        author = next((it["reviewer"] for it in of_frame if it["edits"]["comment"] == text), old["reviewer"])
        comments = [{"author": author, "text": text}] if text.strip() else []
        outcome = outcomes.of_review(
            old["outcome"], old["edits"], base["outcome"], old["created_at"], comments
        )
        superseded = [base, *(it for it in of_frame if it["subject"] == outcome["subject"])][-1]
        own = {
            "id": next(self._ids["revisions"]),
            "analysis_id": None,
            "supersedes_id": superseded["id"],
            "rank": 0,
        }
        review = self._add_revision(old | own, owners["image_id"], outcome)
        links = self._old("review_files", review_id=old["id"])
        for file in (it for link in links for it in self._old("result_files", id=link["file_id"])):
            if file["name"] == "report.dcm":
                report = {"id": next(self._ids["reports"]), "created_at": old["created_at"], "summaries": {}}
                self._add_report(report, owners["study_id"], [file], [review["id"]], is_verified=True)
            else:
                self._add_file(file | owners, revision_id=review["id"])
        for file in self._old("result_files", analysis_id=base["id"]):
            if outcomes.file_columns(file["name"]) == {"role": "regions", "frame": old["frame"], "label": ""}:
                self._add_file(file | owners, id=next(self._ids["result_files"]), revision_id=review["id"])
        return review

    def _derive_states(self, image: int, analyzed: Sequence[Json], signed: Sequence[Json]) -> None:
        results = [it for it in analyzed if it["status"] in _SUCCEEDED]
        failures = [
            failure
            for failure in {it["analyzer"]: it for it in analyzed}.values()
            if failure["status"] not in _SUCCEEDED
            and not any(it["subject"] == failure["subject"] for it in signed)
            and not any(
                failure["subject"] in (it["subject"], failure["analyzer"])
                and it["created_at"] - 1 > failure["created_at"]
                for it in results
            )
        ]
        for cured in (it for it in analyzed if it["status"] == "failed" and it not in failures):
            self._set("analyses", cured["id"], status="superseded")
        has_burn = any(it["subject"] == BURN for it in (*results, *signed))
        review = "signed" if any(it["subject"] == BURN or not has_burn for it in signed) else "due"
        trouble = "failed" if any(it["status"] == "failed" for it in failures) else None
        self._set(
            "images",
            image,
            review=review if results else None,
            trouble=trouble or ("refused" if failures and not results else None),
        )

    def _add_revision(self, columns: Json, image: int, outcome: Json) -> Json:
        stated = {
            "subject": outcome["subject"],
            "analyzer": outcome["algorithm"]["name"],
            "status": outcome["status"],
        }
        revision = (
            columns | stated | {"image_id": image, "version_id": image, "is_draft": False, "outcome": outcome}
        )
        self._add("revisions", revision)
        return revision

    def _add_report(
        self, columns: Json, study: int, files: Sequence[Json], cited: Sequence[int], *, is_verified: bool
    ) -> None:
        self._add(
            "reports",
            columns,
            study_id=study,
            covers_study=not is_verified,
            is_verified=is_verified,
            contents_key="",
        )
        for file in files:
            self._add_file(file, study_id=study, report_id=columns["id"])
        for revision in cited:
            self._add("citations", {"report_id": columns["id"], "revision_id": revision})

    def _add_file(self, old: Json, **columns: Any) -> None:
        self._add("result_files", old | outcomes.file_columns(old["name"]), **columns)

    def _old(self, table: str, **key: int) -> list[Json]:
        query = sa.text(f"SELECT * FROM old_{table} WHERE {next(iter(key))} = :{next(iter(key))} ORDER BY id")
        rows = [row._asdict() for row in self._connection.execute(query, key)]
        for row in rows:  # SQLite gives JSON as text
            row |= {
                it: json.loads(row[it])
                for it in ("outcome", "edits", "conclusion")
                if isinstance(row.get(it), str)
            }
        return rows

    def _add(self, name: str, old: Json, /, **columns: Any) -> None:
        """A column that the new table has too is taken over from the old row."""
        table = self._tables[name]
        self._connection.execute(
            table.insert(), {key: it for key, it in old.items() if key in table.c} | columns
        )

    def _set(self, name: str, row: int, **columns: Any) -> None:
        table = self._tables[name]
        self._connection.execute(table.update().where(table.c.id == row), columns)

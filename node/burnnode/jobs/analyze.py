"""The job that analyzes one received image."""

import logging
from typing import cast

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from burnnode.api import Kind
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.tables import WAITING, Analysis, ResultFile

log = logging.getLogger(__name__)

_DUE = select(Analysis.id).filter_by(status=WAITING).order_by(Analysis.id).limit(bindparam("limit"))


def due_analyses(session: Session, limit: int) -> list[int]:
    return list(session.scalars(_DUE, {"limit": limit}))


def analyze_image(store: Store, pool: AnalyzerPool, analysis_id: int) -> None:
    """Safe to repeat: only the first run to finish is recorded."""
    with store.reading() as session:
        analysis = session.get(Analysis, analysis_id)
        if analysis is None or analysis.status != WAITING:
            return
        image = analysis.image
    with store.files.scratch() as out:
        source = store.files.path(image.digest)
        outcome, seconds = pool.analyze(analysis.analyzer, source, cast(Kind, image.kind), out, analysis.key)
        files = [ResultFile(name=name, digest=store.files.keep(out / name)) for name in outcome.outputs]
    with store.writing() as session:
        analysis = session.get_one(Analysis, analysis_id)
        if analysis.status == WAITING:
            analysis.status, analysis.outcome = outcome.status, outcome.model_dump(mode="json")
            analysis.files += files
    log.log(
        logging.WARNING if outcome.reason else logging.INFO,
        "study %d, image %d: %s %s in %.2f s%s",
        *(image.study_id, image.id, analysis.analyzer, outcome.status, seconds),
        f" ({outcome.reason})" if outcome.reason else "",
    )

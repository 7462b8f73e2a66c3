"""For monitors, which do not sign in: counts and states, and nothing about a patient."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from burnnode.console.context import ThisConsole
from burnnode.records.progress import totals
from burnnode.store.database import Store
from burnnode.store.states import AnalysisStatus, DeliveryStatus
from burnnode.store.tables import Analysis, Delivery, Study

router = APIRouter()


@router.get("/healthz")
def health(console: ThisConsole) -> Response:
    checks = {
        "database": _database_answers(console.store),
        "disk": console.has_room(),
        "listener": console.is_listening(),
    }
    return JSONResponse(checks, 200 if all(checks.values()) else 503)


@router.get("/metrics")
def metrics(console: ThisConsole) -> Response:
    return Response(
        generate_latest(_Metrics(console.store, console.config.destination_names)),
        media_type=CONTENT_TYPE_LATEST,
    )


def _database_answers(store: Store) -> bool:
    try:
        with store.reading() as session:
            session.scalar(select(Study.id).limit(1))
    except SQLAlchemyError:
        return False
    return True


@dataclass
class _Metrics(Collector):
    """All are gauges, as retention and retries lower the counts. Zeros are stated, so that alerts work."""

    store: Store
    destinations: list[str]

    def collect(self) -> Iterator[Gauge]:
        oldest = Gauge("burnnode_oldest_waiting_seconds", "Age of the oldest waiting job.", labels=["job"])
        with self.store.reading() as session:
            counts = totals(session)
            for job, table in (("analysis", Analysis), ("delivery", Delivery)):
                since = session.scalar(select(func.min(table.created_at)).where(table.status == "waiting"))
                oldest.add_metric([job], time.time() - since if since else 0)
        analyses = Gauge("burnnode_analyses", "Analyses by status.", labels=["status"])
        for status in AnalysisStatus:
            analyses.add_metric([status], counts.analyses.get(status, 0))
        deliveries = Gauge("burnnode_deliveries", "Results by status.", labels=["destination", "status"])
        for name in sorted({*self.destinations, *counts.deliveries}):
            for state in DeliveryStatus:
                deliveries.add_metric([name, state], counts.deliveries.get(name, {}).get(state, 0))
        free = shutil.disk_usage(self.store.folder).free
        yield Gauge("burnnode_studies", "Studies in the store.", counts.studies)
        yield Gauge("burnnode_images", "Received objects in the store.", counts.images)
        yield from (analyses, deliveries, oldest)
        yield Gauge("burnnode_free_disk_bytes", "Free space for the data folder.", free)

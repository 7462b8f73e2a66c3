"""What every table has."""

import time
import uuid
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, Enum, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def new_key() -> str:
    return uuid.uuid4().hex


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        float: Double,
        dict[str, Any]: JSON(none_as_null=True),
        StrEnum: Enum(StrEnum, native_enum=False, length=32, values_callable=lambda it: list(map(str, it))),
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created_at: Mapped[float] = mapped_column(default=time.time)

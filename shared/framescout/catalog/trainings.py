"""Reading and writing trainings, and what search serves."""

from typing import NamedTuple

import sqlalchemy as sa

from framescout.catalog.tables import library, trainings
from framescout.schemas.training import Training

IS_OWED = trainings.c.status.in_(["queued", "running"])


class Serving(NamedTuple):
    version: int
    visual_model: str
    subtitle_model: str
    training_id: str | None
    wanted_visual_model: str
    wanted_subtitle_model: str

    @property
    def models(self) -> tuple[str, str]:
        return self.visual_model, self.subtitle_model

    @property
    def wanted_models(self) -> tuple[str, str]:
        return self.wanted_visual_model, self.wanted_subtitle_model


def serving(connection: sa.Connection) -> Serving:
    return Serving(*connection.execute(library.select()).one())


def owed(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(trainings.c.id).where(IS_OWED)))


def latest(connection: sa.Connection) -> Training | None:
    row = connection.execute(sa.select(trainings).order_by(trainings.c.created_at.desc())).first()
    return Training.model_validate(row._asdict()) if row else None

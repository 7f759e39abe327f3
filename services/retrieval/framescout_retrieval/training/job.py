"""A training as a job: it reports its progress, can stop anywhere, and goes on from what it stored."""

import logging
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

import sqlalchemy as sa

from framescout.catalog import tables, texts, trainings
from framescout.catalog.trainings import Serving
from framescout.errors import ConflictError, InvalidRequestError
from framescout.failures import explained, is_bug, is_outage
from framescout.resources import Resources
from framescout.schemas.training import TrainRequest
from framescout_retrieval.attempts import CalledOffError, attempt
from framescout_retrieval.text_vectors import text_vectors
from framescout_retrieval.training.corpus import gather
from framescout_retrieval.training.expansion import expand

EXPANSION_SHARE = 0.4  # of the time
# Where each stage's progress starts and ends.
STAGES = {
    "generating queries": (0.0, 0.2),
    "reading the text": (0.2, 0.25),
    "embedding": (0.25, 0.4),
    "growing the tree": (0.4, 0.42),
    "training the indexer": (0.42, 0.92),
    "fitting the reranker": (0.92, 0.99),
}
_REPORT_EVERY_S = 1.0

logger = logging.getLogger(__name__)


class TrainingJob:
    def __init__(self, resources: Resources, training_id: str, stopping: threading.Event) -> None:
        self._resources, self._id, self._stopping = resources, training_id, stopping
        self._is_mine = (tables.trainings.c.id == training_id) & trainings.IS_OWED
        self._reported = "", 0.0

    def run(self) -> None:
        attempt(self._train, self._fail)

    def give_up(self, reason: str) -> None:
        with suppress(CalledOffError):
            self._store(status="failed", error=reason)

    def _fail(self, error: Exception) -> None:
        """An outage leaves the training owed, to go on from its checkpoint."""
        if not self._stopping.is_set():  # stopping pulls the decoders from under a job
            logger.warning("Training: %s", error, exc_info=is_bug(error))
            self._store(status="queued" if is_outage(error) else "failed", error=str(explained(error)))

    def _train(self) -> None:
        self._store(status="running", error=None)
        with self._resources.database.reading() as catalog:
            row = catalog.execute(sa.select(tables.trainings).where(self._is_mine)).first()
            serving = trainings.serving(catalog)
        if row is None:
            raise CalledOffError
        options = TrainRequest.model_validate(row.options)
        deadline = time.monotonic() + 60 * options.minutes

        budget_s, report = EXPANSION_SHARE * 60 * options.minutes, partial(self._report, "generating queries")
        notices = expand(self._resources, options.queries_per_video, budget_s, report)
        self._publish_texts(serving)
        visual = self._resources.visual_named(serving.visual_model)
        corpus = gather(self._resources, visual, options.seed, partial(self._report, "reading the text", 1))
        if not corpus.training:
            remedy = " ".join(["Give captions, or let queries be generated.", *notices])
            raise InvalidRequestError(f"No indexed video has text to train on. {remedy}")

        from framescout_retrieval.training.trainer import Trainer  # here, because it imports torch

        trainer = Trainer(self._resources, self._id, serving.models, options, self._report)
        indexer = trainer.train(corpus, deadline)
        self._report("fitting the reranker", 1)
        indexer.save(self._resources.objects)
        with self._resources.database.writing() as catalog:
            if trainings.serving(catalog).visual_model != serving.visual_model:
                raise ConflictError("The visual model changed meanwhile. Train again.")
            self._update(
                catalog,
                status="done",
                stage="",
                progress=1,
                notices=row.notices + notices,
                report=trainer.figures,
            )
            catalog.execute(tables.library.update().values(training_id=self._id))

    def _publish_texts(self, serving: Serving) -> None:
        """From here on, search takes the new captions and queries as evidence."""
        vectors, columns = tables.text_vectors.c, tables.texts.c
        for model in {serving.subtitle_model, serving.wanted_subtitle_model}:
            has_vector = sa.exists().where(vectors.text_id == columns.id, vectors.model == model)
            with self._resources.database.reading() as catalog:
                new = sorted(texts.select(catalog, ~has_vector), key=lambda text: text.content_id)
            pairs, report = [(text.id, text.text) for text in new], partial(self._report, "reading the text")
            text_vectors(self._resources, self._resources.sentences_named(model), pairs, report)

    def _report(self, stage: str, share: float) -> None:
        if self._stopping.is_set():
            raise CalledOffError
        if stage != self._reported[0] or time.monotonic() - self._reported[1] > _REPORT_EVERY_S:
            start, end = STAGES[stage]
            self._store(stage=stage, progress=start + share * (end - start))
            self._reported = stage, time.monotonic()

    def _store(self, **values: Any) -> None:
        with self._resources.database.writing() as catalog:
            self._update(catalog, **values)

    def _update(self, catalog: sa.Connection, **values: Any) -> None:
        if not catalog.execute(tables.trainings.update().where(self._is_mine).values(**values)).rowcount:
            raise CalledOffError

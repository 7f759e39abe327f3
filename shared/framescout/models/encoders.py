"""Frames and text in, unit vectors out. Each tower loads on first use."""

import functools
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from framescout.arrays import Pixels, Vectors, unit
from framescout.batching import Batching, slices
from framescout.blanks import is_blank
from framescout.calls import stop_if_abandoned
from framescout.lazy import Lazy
from framescout.metrics import FRAMES_EMBEDDED, PASSAGES_EMBEDDED, timed
from framescout.models.calibration import synthetic_frames
from framescout.models.devices import device
from framescout.models.preparation import remembered
from framescout.models.reference import Reference, reference_queries
from framescout.models.runtimes import EXPORT_VERSION, chosen_runtime, open_runner
from framescout.models.spec import TowerKind, TowerName, tokenize
from framescout.settings import Settings

_BATCH = 64
_REMEMBERED_QUERIES = 256  # for the next page, or the same question on the next video


class Encoder(ABC):
    """What both kinds share: queries, and the reference against which their matches are judged."""

    def __init__(self, model_name: str, kind: TowerKind, settings: Settings) -> None:
        self.model_name, self._settings = model_name, settings
        self._text = Lazy(lambda: open_runner(TowerName(model_name, kind), settings))
        self._together = Batching[str, Vectors](self._run, _BATCH)
        self.embed_query = functools.lru_cache(_REMEMBERED_QUERIES)(self._embed_query)
        """A text beyond the model's limit is read in pieces, whose vectors are averaged."""
        self.reference = Lazy(self._reference)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([self._text().spec.query_prefix + text for text in texts])

    @abstractmethod
    def _probes(self) -> Vectors:
        """A few vectors of the kind that queries are compared with."""

    def _reference(self) -> Reference:
        texts = reference_queries()
        made_by = self.model_name, chosen_runtime(self._settings), str(EXPORT_VERSION), device()
        key = hashlib.sha256("\n".join([*made_by, *texts]).encode()).hexdigest()[:16]
        path = self._settings.model_dir / f"reference-{key}.npy"
        vectors = remembered(path, lambda: np.concatenate([self.embed_queries(texts), self._probes()]))
        return Reference.measure(vectors[: len(texts)], vectors[len(texts) :])

    def _embed(self, texts: Sequence[str]) -> Vectors:
        order = np.argsort([len(text) for text in texts], kind="stable")  # like lengths need less padding
        parts = []
        for part in slices(len(texts), _BATCH):
            stop_if_abandoned()
            parts.append(self._run([texts[i] for i in order[part]]))
        return np.concatenate(parts)[np.argsort(order)]

    @timed("embed_query")
    def _embed_query(self, text: str) -> Vectors:
        spec, pieces = self._text().spec, self._pieces(text)
        # With padding that depends on the others, a query's last digits would too.
        if spec.fixed_length and len(pieces) == 1:
            return self._together(spec.query_prefix + text)
        return unit(self.embed_queries(pieces).mean(axis=0))

    def _run(self, texts: Sequence[str]) -> Vectors:
        runner = self._text()
        assert runner.tokenizer
        return runner.run(tokenize(runner.tokenizer, runner.spec, texts))

    def _pieces(self, text: str) -> list[str]:
        """The text cut, between words where it has any, into parts that the tower reads to their end."""
        runner = self._text()
        assert runner.tokenizer
        if not runner.tokenizer.encode(text.lower() if runner.spec.lower_case else text).overflowing:
            return [text]
        middle = len(text) // 2
        gaps = (text.rfind(gap, middle // 2, middle + middle // 2) for gap in (". ", ", ", " "))
        cut = next((gap + 1 for gap in gaps if gap > 0), middle)
        return self._pieces(text[:cut].strip()) + self._pieces(text[cut:].strip())


class VisualEncoder(Encoder):
    """A CLIP-family model: frames, and the queries that are compared with them."""

    def __init__(self, model_name: str, settings: Settings) -> None:
        super().__init__(model_name, TowerKind.QUERIES, settings)
        self._frames = Lazy(lambda: open_runner(TowerName(model_name, TowerKind.FRAMES), settings))

    @property
    def image_side(self) -> int:
        """Frames are stretched to this square, not cropped, so nothing at the edges is lost."""
        return self._frames().spec.image_side

    @timed("embed_frames")
    def embed_frames(self, frames: Pixels) -> Vectors:
        """A blank frame is not worth the model's time: its vector is zero."""
        runner = self._frames()
        vectors = np.zeros((len(frames), runner.spec.dimensions), np.float32)
        shown = np.flatnonzero([not is_blank(frame) for frame in frames])
        for part in slices(len(shown), _BATCH):
            stop_if_abandoned()
            batch = shown[part]
            vectors[batch] = runner.run([frames[batch]])
        FRAMES_EMBEDDED.inc(len(shown))
        return vectors

    def _probes(self) -> Vectors:
        return self.embed_frames(synthetic_frames(self.image_side))


class SentenceEncoder(Encoder):
    """A sentence-transformers model: subtitle passages, and the queries that are compared with them."""

    def __init__(self, model_name: str, settings: Settings) -> None:
        super().__init__(model_name, TowerKind.SENTENCES, settings)

    @timed("embed_passages")
    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        prefix = self._text().spec.passage_prefix
        PASSAGES_EMBEDDED.inc(len(passages))
        return self._embed([prefix + passage for passage in passages])

    def _probes(self) -> Vectors:
        return self.embed_passages(reference_queries()[::8])

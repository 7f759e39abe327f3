"""Frames and text in, unit vectors out. Each tower loads on first use."""

import functools
import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from framescout.arrays import Pixels, Vectors, unit
from framescout.batching import Batching
from framescout.blanks import is_blank
from framescout.calls import stop_if_abandoned
from framescout.lazy import Lazy
from framescout.metrics import FRAMES_EMBEDDED, PASSAGES_EMBEDDED, timed
from framescout.models.calibration import synthetic_frames
from framescout.models.preparation import remembered
from framescout.models.reference import Reference, reference_queries
from framescout.models.runtimes import Runner, open_runner
from framescout.models.spec import TowerKind, TowerName, tokenize
from framescout.settings import Settings

_BATCH = 64
_REMEMBERED_QUERIES = 256  # for the next page, or the same question on the next video


class _TextTower:
    def __init__(self, name: TowerName, settings: Settings) -> None:
        self.runner = Lazy(lambda: open_runner(name, settings))
        self.embed_query = functools.lru_cache(_REMEMBERED_QUERIES)(self._embed_query)
        self._together = Batching[str, Vectors](self._run, _BATCH)

    def embed(self, texts: Sequence[str]) -> Vectors:
        order = np.argsort([len(text) for text in texts], kind="stable")  # like lengths need less padding
        parts = []
        for first in range(0, len(texts), _BATCH):
            stop_if_abandoned()
            parts.append(self._run([texts[i] for i in order[first : first + _BATCH]]))
        return np.concatenate(parts)[np.argsort(order)]

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self.embed([self.runner().spec.query_prefix + text for text in texts])

    @timed("embed_query")
    def _embed_query(self, text: str) -> Vectors:
        spec, pieces = self.runner().spec, self._pieces(text)
        # With padding that depends on the others, a query's last digits would too.
        if spec.fixed_length and len(pieces) == 1:
            return self._together(spec.query_prefix + text)
        return unit(self.embed_queries(pieces).mean(axis=0))

    def _run(self, texts: Sequence[str]) -> Vectors:
        runner = self.runner()
        assert runner.tokenizer
        return runner.run(tokenize(runner.tokenizer, runner.spec, texts))

    def _pieces(self, text: str) -> list[str]:
        """The text cut, between words where it has any, into parts that the tower reads to their end."""
        runner = self.runner()
        assert runner.tokenizer
        if not runner.tokenizer.encode(text.lower() if runner.spec.lower_case else text).overflowing:
            return [text]
        middle = len(text) // 2
        gaps = (text.rfind(gap, middle // 2, middle + middle // 2) for gap in (". ", ", ", " "))
        cut = next((gap + 1 for gap in gaps if gap > 0), middle)
        return self._pieces(text[:cut].strip()) + self._pieces(text[cut:].strip())


class VisualEncoder:
    """A CLIP-family model: frames, and the queries that are compared with them."""

    def __init__(self, model_name: str, settings: Settings) -> None:
        self.model_name = model_name
        self._frames: Lazy[Runner] = Lazy(
            lambda: open_runner(TowerName(model_name, TowerKind.FRAMES), settings)
        )
        self._text = _TextTower(TowerName(model_name, TowerKind.QUERIES), settings)
        self.reference = _reference(
            model_name,
            settings,
            self._text.embed_queries,
            lambda: self.embed_frames(synthetic_frames(self.image_side)),
        )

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
        for first in range(0, len(shown), _BATCH):
            stop_if_abandoned()
            batch = shown[first : first + _BATCH]
            vectors[batch] = runner.run([frames[batch]])
        FRAMES_EMBEDDED.inc(len(shown))
        return vectors

    def embed_query(self, text: str) -> Vectors:
        """A text beyond the model's limit is read in pieces, whose vectors are averaged."""
        return self._text.embed_query(text)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._text.embed_queries(texts)


class SentenceEncoder:
    """A sentence-transformers model: subtitle passages, and the queries that are compared with them."""

    def __init__(self, model_name: str, settings: Settings) -> None:
        self.model_name = model_name
        self._text = _TextTower(TowerName(model_name, TowerKind.SENTENCES), settings)
        self.reference = _reference(
            model_name,
            settings,
            self._text.embed_queries,
            lambda: self.embed_passages(reference_queries()[::8]),
        )

    @timed("embed_passages")
    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        prefix = self._text.runner().spec.passage_prefix
        PASSAGES_EMBEDDED.inc(len(passages))
        return self._text.embed([prefix + passage for passage in passages])

    def embed_query(self, text: str) -> Vectors:
        return self._text.embed_query(text)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._text.embed_queries(texts)


def _reference(
    model_name: str,
    settings: Settings,
    embed_queries: Callable[[Sequence[str]], Vectors],
    embed_probes: Callable[[], Vectors],
) -> Lazy[Reference]:
    def load() -> Reference:
        texts = reference_queries()
        key = hashlib.sha256("\n".join([model_name, settings.runtime, *texts]).encode()).hexdigest()[:16]
        path = settings.model_dir / f"reference-{key}.npy"
        vectors = remembered(path, lambda: np.concatenate([embed_queries(texts), embed_probes()]))
        return Reference.measure(vectors[: len(texts)], vectors[len(texts) :])

    return Lazy(load)

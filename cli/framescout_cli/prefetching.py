"""Loads each model once, which leaves on disk all that a start with no network needs."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub.constants import HF_HUB_CACHE

from framescout.models.calibration import synthetic_frames
from framescout.models.devices import has_cuda
from framescout.models.encoders import Encoder, VisualEncoder
from framescout.models.preparation import loading
from framescout.models.runtimes import EXPORT_VERSION
from framescout.resources import Resources
from framescout.settings import Settings
from framescout_cli.opening import apart
from framescout_keyframes.models import Models


def prefetch_models(settings: Settings) -> Iterator[str]:
    """The name of each model, once it is ready. One that an earlier run made ready is not loaded again."""
    with TemporaryDirectory() as folder, closing(Resources(apart(settings, Path(folder)))) as resources:
        for name, load in _loaders(resources):
            what = f"{name} {version('framescout')} {settings.runtime} {EXPORT_VERSION} {has_cuda()}"
            mark = f".prefetched-{hashlib.sha256(what.encode()).hexdigest()[:16]}"
            # In both caches, since either may be emptied alone.
            marks = [settings.model_dir / mark, Path(HF_HUB_CACHE, mark)]
            if not all(path.exists() for path in marks):
                load()
                for path in marks:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()
            yield name


def _loaders(resources: Resources) -> Iterator[tuple[str, Callable[[], object]]]:
    settings, models = resources.settings, Models(resources)
    yield settings.visual_model, lambda: _prepare(models.visual)
    yield settings.subtitle_model, lambda: _prepare(models.sentences)
    yield settings.paper_subtitle_model, lambda: models.paper_sentences.embed_query("a")
    detector = (
        f"{settings.yolo_weights} with {settings.yolo_text_model}"
        if settings.yolo_weights
        else settings.detector_model
    )
    yield detector, lambda: models.detector.detect(synthetic_frames(models.detector.image_side)[0], ["a"])
    yield settings.indexer_model, lambda: _load_t5(settings.indexer_model)
    if transcriber := resources.transcriber:
        yield settings.speech_model, transcriber.model
    if not settings.vlm_url:
        yield settings.vlm_model, lambda: models.vlm.reply("a", [], max_tokens=1)


def _prepare(encoder: Encoder) -> None:
    encoder.embed_query("a")
    encoder.reference()
    if isinstance(encoder, VisualEncoder):
        encoder.embed_frames(synthetic_frames(encoder.image_side)[:1])


def _load_t5(name: str) -> None:
    from transformers import AutoTokenizer, T5EncoderModel

    with loading(name):
        AutoTokenizer.from_pretrained(name)
        T5EncoderModel.from_pretrained(name)

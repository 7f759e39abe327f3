"""The vectors of captions and generated queries, each embedded at most once."""

from collections.abc import Callable, Sequence

import numpy as np

from framescout.arrays import Vectors
from framescout.batching import slices
from framescout.catalog import texts, videos
from framescout.catalog.vectors import as_stored
from framescout.models.encoders import Encoder, SentenceEncoder
from framescout.resources import Resources

_AT_ONCE = 128


def text_vectors(
    resources: Resources,
    encoder: Encoder,
    ids_and_texts: Sequence[tuple[str, str]],
    report: Callable[[float], object],
) -> Vectors:
    found = []
    for part in slices(len(ids_and_texts), _AT_ONCE):
        report(part.start / len(ids_and_texts))
        batch = ids_and_texts[part]
        with resources.database.reading() as catalog:
            known = texts.get_vectors(catalog, [text_id for text_id, _ in batch], encoder.model_name)
        if missing := {text_id: text for text_id, text in batch if text_id not in known}:
            fresh = as_stored(encoder.embed_queries(list(missing.values())))
            with resources.database.writing() as catalog:
                texts.put_vectors(catalog, list(missing), encoder.model_name, fresh)
                if isinstance(encoder, SentenceEncoder):  # these are what search takes as evidence
                    videos.record_changes(catalog, texts.owners(catalog, list(missing)))
            known.update(zip(missing, fresh, strict=True))
        found += [known[text_id] for text_id, _ in batch]
    return np.array(found, np.float32)

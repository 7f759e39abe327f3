"""From the library's text to a trained indexer, stage by stage."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import sqlalchemy as sa
import torch

from framescout.arrays import Vectors
from framescout.batching import slices
from framescout.catalog import moments, tables
from framescout.catalog.moments import Moments
from framescout.errors import ConflictError
from framescout.resources import Resources
from framescout.schemas.training import TrainRequest
from framescout_retrieval.search.compression import CANDIDATES
from framescout_retrieval.search.question import Sentence
from framescout_retrieval.search.second_stage import open_second_stage
from framescout_retrieval.semid.axes import WIDTH
from framescout_retrieval.semid.indexer import Indexer
from framescout_retrieval.semid.model import Occupancy, priors, without_spare_beams
from framescout_retrieval.semid.tree import Tree
from framescout_retrieval.training.corpus import Corpus, Example, vectors_of
from framescout_retrieval.training.fitting import Fitting
from framescout_retrieval.training.reranker import fit_adapter, weigh
from framescout_retrieval.training.words import fit_words

TREE_MOMENTS = 20_000  # the rest of a larger library is placed in the leaves afterwards
LOOKED_AT = 4096  # texts sent through the visual encoder, which is slow; one a moment teaches the most
JUDGED, GALLERY = 1000, 500
FITTING_SHARE = 0.9  # of the time that is left; the reranker takes the rest
_ALL_GONE = "The videos that had text were deleted meanwhile."

Report = Callable[[str, float], None]


class Trainer:
    def __init__(
        self,
        resources: Resources,
        training_id: str,
        models: tuple[str, str],
        options: TrainRequest,
        report: Report,
    ) -> None:
        self._resources, self._id, self._models = resources, training_id, models
        self._options, self._report = options, report
        self._visual = resources.visual_named(models[0])
        self._sentences = resources.sentences_named(models[1])
        self.figures: dict[str, bool | int | float] = {}

    def train(self, corpus: Corpus, deadline: float) -> Indexer:
        torch.set_num_threads(self._resources.settings.threads)
        described = [example for example in corpus.training if example.origin != "subtitle"]
        looked_at = _spread(described, LOOKED_AT, per_moment=2)
        judged = _spread([example for example in corpus.held_out if example.origin == "caption"], JUDGED)
        looks = None
        if corpus.can_judge and len(described) > 1:
            looks = vectors_of(
                self._resources, self._visual, looked_at + judged, partial(self._report, "embedding")
            )

        fitting = Fitting.resumed(self._resources.objects, self._id)
        if fitting is None or (fitting.indexer.visual_model, fitting.indexer.subtitle_model) != self._models:
            fitting = Fitting(self._untrained(), self._resources.objects)
        indexer = fitting.indexer
        occupancy = self._place_library(indexer)
        semids, is_here = indexer.placed(corpus.moment_ids)
        training, held_out = (
            [(e.text, int(semids[e.moment])) for e in examples if is_here[e.moment]]
            for examples in (corpus.training, corpus.held_out)
        )
        if not training:
            raise ConflictError(_ALL_GONE)
        # However long the text took, the model gets a fair part of the time that was asked for.
        budget_s = max(FITTING_SHARE * (deadline - time.monotonic()), 15 * self._options.minutes)
        options, report = self._options, partial(self._report, "training the indexer")
        fitting.run(
            training,
            held_out,
            occupancy,
            epochs=options.epochs,
            budget_s=budget_s,
            seed=options.seed,
            report=report,
        )
        fit_words(indexer, corpus.training, corpus.pooled, partial(report, 1))

        counts = Counter(example.origin for example in corpus.training + corpus.held_out)
        self.figures |= {"captions": counts["caption"], "generated_queries": counts["generated"]}
        self.figures |= {"subtitle_passages": counts["subtitle"], "held_out": len(held_out)}
        self.figures |= {"moments": len(indexer.semids), "semids": len(np.unique(indexer.semids))}
        self.figures |= {
            "semid_length": indexer.tree.semid_depth,
            "steps": fitting.steps,
            "reranker_kept": False,
        }
        if held_out:
            self.figures["held_out_loss"] = round(fitting.best_loss, 4)
        if looks is not None:
            self._fit_reranker(indexer, corpus, described, looked_at, judged, looks)
        return indexer

    def _untrained(self) -> Indexer:
        options, model = self._options, self._visual.model_name
        self._report("growing the tree", 0)
        with self._resources.database.reading() as catalog:
            ids = np.sort(catalog.scalars(sa.select(tables.moments.c.id).filter_by(model=model)).all())
            sample = np.random.default_rng(options.seed).permutation(ids)[:TREE_MOMENTS]
            found = moments.by_id(catalog, sample)
        if not found:
            raise ConflictError(_ALL_GONE)
        vectors = found.pooled
        tree = Tree.grow(vectors, options.branching, options.leaf_size, options.seed)
        if options.truncation is None:
            tree = tree.suited_to(tree.nearest_leaves(vectors), CANDIDATES * len(sample) / len(ids))
        else:
            tree = tree.truncated(options.truncation)
        torch.manual_seed(options.seed)
        t5_name = self._resources.settings.indexer_model
        indexer = Indexer.untrained(self._id, self._models, t5_name, tree, pawa=options.decoder == "pawa")
        indexer.generator.axes.fit(vectors)
        return indexer

    def _place_library(self, indexer: Indexer) -> Occupancy:
        tree, ids, semids = indexer.tree, [], []
        totals = np.zeros((len(tree.parents), WIDTH + 1), np.float32)
        for batch in moments.all_of(self._resources.database, self._visual.model_name):
            self._report("growing the tree", 0.5)
            ids.append(batch.ids)
            semids.append(tree.semids_of(batch.pooled))
            totals += tree.totals(semids[-1], indexer.generator.summands(batch.pooled))
        if not ids:
            raise ConflictError(_ALL_GONE)
        indexer.moment_ids, indexer.semids = np.concatenate(ids), np.concatenate(semids)
        return indexer.generator.occupancy(totals)

    def _fit_reranker(
        self,
        indexer: Indexer,
        corpus: Corpus,
        described: list[Example],
        looked_at: list[Example],
        judged: list[Example],
        looks: Vectors,
    ) -> None:
        def checkpoint(_: float = 0) -> None:
            self._report("fitting the reranker", 0.5)

        meanings = vectors_of(self._resources, self._sentences, described + judged, checkpoint)
        adapter = fit_adapter(
            corpus.pooled,
            (looks[: len(looked_at)], np.array([example.moment for example in looked_at])),
            (meanings[: len(described)], np.array([example.moment for example in described])),
            self._options.seed,
            checkpoint,
        )
        checkpoint()
        shown = list(dict.fromkeys([example.moment for example in judged] + list(range(len(corpus.pooled)))))
        with self._resources.database.reading() as catalog:
            gallery = moments.by_id(catalog, corpus.moment_ids[shown[:GALLERY]])
        wanted = corpus.moment_ids[[example.moment for example in judged]]
        kept = np.flatnonzero(np.isin(wanted, gallery.ids))
        if not len(kept):
            return
        texts, looks = [judged[i].text for i in kept], looks[len(looked_at) :][kept]
        stage, evidence = open_second_stage(self._resources), []
        for text, look in zip(texts, looks, strict=True):
            evidence.append(stage.score(Sentence(text, look, self._visual, self._sentences), gallery))
        signals = adapter.signals(
            looks,
            meanings[len(described) :][kept],
            gallery.pooled,
            _priors(indexer, texts, gallery, checkpoint),
        )
        verdict = weigh(adapter, np.array(evidence), signals, np.searchsorted(gallery.ids, wanted[kept]))
        self.figures |= {
            "held_out_mrr_without": round(verdict.before, 4),
            "held_out_mrr_with": round(verdict.after, 4),
        }
        self.figures["reranker_kept"] = verdict.wins
        indexer.adapter = adapter if verdict.wins else None


@torch.inference_mode()
def _priors(
    indexer: Indexer, texts: Sequence[str], gallery: Moments, checkpoint: Callable[[], None]
) -> Vectors:
    """Texts by moments, in a library that holds only the gallery."""
    tree, generator = indexer.tree, indexer.generator
    semids = tree.semids_of(gallery.pooled)
    occupancy = generator.occupancy(tree.totals(semids, generator.summands(gallery.pooled)))
    sizes, rows = np.bincount(semids, minlength=len(tree.parents)), []
    for part in slices(len(texts), 32):
        checkpoint()
        queries = indexer.encode(texts[part])
        for row in torch.arange(len(queries.states))[:, None]:
            # Not `propose`, whose CUDA graph would outlive the training.
            beams = generator.beam_search(queries.rows(row), CANDIDATES, occupancy)
            rows.append(priors(*without_spare_beams(*beams), sizes)[semids])
    return np.array(rows)


def _spread(examples: list[Example], count: int, per_moment: int | None = None) -> list[Example]:
    """Every moment's first text, then every moment's second, and so on."""
    seen, turns = Counter[int](), []
    for example in examples:
        turns.append(seen[example.moment])
        seen[example.moment] += 1
    order = np.argsort(turns, kind="stable")[:count]
    return [examples[i] for i in order if per_moment is None or turns[i] < per_moment]

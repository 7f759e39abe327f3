from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers
from torch._subclasses import FakeTensorMode

from framescout.arrays import unit
from framescout.objects import Objects
from framescout.settings import Settings
from framescout_retrieval.semid.adapter import Adapter
from framescout_retrieval.semid.indexer import Indexer
from framescout_retrieval.semid.model import Generator
from framescout_retrieval.semid.tree import Tree
from framescout_retrieval.training import fitting as fitting_module
from framescout_retrieval.training.expansion import as_query
from framescout_retrieval.training.fitting import Fitting
from framescout_retrieval.training.reranker import weigh
from framescout_retrieval.training.words import fit_words

VECTORS = unit(np.random.default_rng(0).normal(size=(60, 16)))


def small_indexer(*, pawa=True):
    """The real architecture on a tiny T5. The word "w7" is to lead to moment 7."""
    torch.manual_seed(0)
    tokenizer = Tokenizer(models.WordLevel({"?": 0} | {f"w{n}": n + 1 for n in range(60)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    config = transformers.T5Config(vocab_size=61, d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2)
    tree = Tree.grow(VECTORS, 3, 7, seed=0)
    generator = Generator(transformers.T5EncoderModel(config).encoder, config, tree, pawa=pawa)
    generator.axes.fit(VECTORS)
    semids = tree.semids[tree.nearest_leaves(VECTORS)]
    return Indexer("a", "visual", "subtitle", tokenizer, config, generator, np.arange(60), semids)


def occupancy(indexer, rows=slice(None)):
    summands = indexer.generator.summands(VECTORS[rows])
    return indexer.generator.occupancy(indexer.tree.totals(indexer.semids[rows], summands))


@given(
    st.lists(st.integers(0, 59), min_size=1, max_size=150),
    st.integers(2, 6),
    st.integers(1, 9),
    st.integers(0, 3),
)
def test_any_library_grows_a_sound_tree(picks, branching, leaf_size, truncation):
    vectors = VECTORS[picks]
    whole = Tree.grow(vectors, branching, leaf_size, seed=0)
    tree = whole.truncated(truncation)
    leaves = tree.nearest_leaves(vectors)
    assert not np.isin(leaves, tree.parents).any()
    assert tree.children.shape[1] <= branching
    assert tree.semid_depth == max(1, whole.depths.max() - truncation)
    assert len(set(zip(picks, leaves, strict=True))) == len(set(picks))  # copies stay together
    for leaf in leaves:
        node = 0
        for step in tree.paths[leaf, 1:][tree.paths[leaf, 1:] >= 0]:
            node = tree.children[node, tree.tokens[step]]
        assert node == tree.semids[leaf] != 0
        assert (tree.children[node] < 0).all()
    assert tree.totals(tree.semids[leaves], np.ones(len(picks), np.float32))[0] == len(picks)


def test_alike_videos_share_a_prefix_and_truncation_suits_the_library():
    random = np.random.default_rng(0)
    groups = np.arange(300) % 3
    vectors = unit(np.eye(16)[groups] + 0.05 * random.normal(size=(300, 16)))
    tree = Tree.grow(vectors, 3, 10, seed=0)
    leaves = tree.nearest_leaves(vectors)
    assert len(set(zip(groups, tree.paths[leaves, 1], strict=True))) == len(set(tree.paths[leaves, 1])) == 3
    assert [tree.suited_to(leaves, room).semid_depth for room in (1100, 500, 1)] == [1, 2, tree.depths.max()]


@pytest.mark.parametrize("pawa", [True, False])
@pytest.mark.parametrize("rows", [slice(None), slice(0, 9)])
@torch.no_grad()
def test_beam_search_agrees_with_scoring_every_semid(pawa, rows):
    indexer = small_indexer(pawa=pawa)
    generator, held, query = indexer.generator, occupancy(indexer, rows), indexer.encode(["w1 w2"])
    semids = torch.tensor(np.unique(indexer.semids[rows]))
    scores = generator.log_likelihood(query.rows(torch.zeros_like(semids)), semids, held)
    assert scores.exp().sum() == pytest.approx(1, abs=1e-4)

    found, found_scores = indexer.propose("w1 w2", 1000, held)
    assert found.tolist() == semids[scores.argsort(descending=True)].tolist()  # and no empty SemID
    assert found_scores == pytest.approx(np.sort(scores.numpy())[::-1], abs=1e-4)
    assert indexer.propose("w1 w2", 11, held)[0].tolist()[:3] == found[:3].tolist()


@torch.no_grad()
def test_no_step_of_beam_search_reads_a_value_so_that_a_gpu_can_replay_it():
    indexer = small_indexer()
    held, tokens = occupancy(indexer), indexer.tokenize(["w1 w2"])
    with FakeTensorMode(allow_non_fake_inputs=True) as valueless:
        inputs = map(valueless.from_tensor, (*tokens, held.centroids, held.log_counts))
        assert [part.shape for part in indexer.generator.propose(*inputs, beams=5)] == [(5,), (5,)]


@torch.no_grad()
def test_pawa_has_parameters_for_each_position_and_weights_for_each_prefix():
    indexer = small_indexer()
    assert len(indexer.generator.steps) == indexer.tree.semid_depth > 2
    assert len(small_indexer(pawa=False).generator.steps) == 1
    adaptor = indexer.generator.steps[2].adaptor
    torch.nn.init.normal_(adaptor.linear.weight)
    same, again, other, swapped = adaptor(torch.tensor([[0, 1, 2], [0, 1, 2], [0, 0, 2], [1, 0, 2]]))
    assert torch.allclose(same, again)
    assert not torch.allclose(same, other, atol=1e-3)
    assert not torch.allclose(same, swapped, atol=1e-3)


def test_a_training_that_is_cut_off_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting_module, "CHECKPOINT_EVERY_S", 0)
    objects = Objects(Settings(data_dir=tmp_path))

    def fit(fitting, report=lambda _: None):
        pairs = [(f"w{n}", semid) for n, semid in enumerate(fitting.indexer.semids.tolist())]
        fitting.run(
            pairs, pairs[:20], occupancy(fitting.indexer), epochs=3, budget_s=0, seed=0, report=report
        )
        return fitting

    def cut_off(progress):
        if progress >= 0.5:
            raise InterruptedError

    assert Fitting.resumed(objects, "a") is None
    whole = fit(Fitting(small_indexer(), objects))
    with pytest.raises(InterruptedError):
        fit(Fitting(small_indexer(), objects), cut_off)
    resumed = Fitting.resumed(objects, "a")
    assert resumed.steps == 3
    assert fit(resumed).best_loss == pytest.approx(whole.best_loss)
    torch.testing.assert_close(resumed.indexer.generator.state_dict(), whole.indexer.generator.state_dict())


def test_it_learns_which_words_lead_where_and_is_the_same_after_saving(tmp_path):
    indexer, objects = small_indexer(), Objects(Settings(data_dir=tmp_path))
    texts, held = [f"w{n}" for n in range(60)], occupancy(indexer)

    @torch.no_grad()
    def likelihood(model):
        return (
            model.generator.log_likelihood(model.encode(texts), torch.tensor(model.semids), held)
            .mean()
            .item()
        )

    before = likelihood(indexer)
    pairs = list(zip(texts, indexer.semids.tolist(), strict=True))
    Fitting(indexer, objects).run(pairs, [], held, epochs=15, budget_s=0, seed=0, report=lambda _: None)
    taught = likelihood(indexer)
    fit_words(
        indexer, [SimpleNamespace(text=text, moment=n) for n, text in enumerate(texts)], VECTORS, lambda: None
    )
    assert before + 0.3 < taught < likelihood(indexer)
    indexer.save(objects)
    assert likelihood(Indexer.load(objects, "a")) == pytest.approx(likelihood(indexer))


@pytest.mark.parametrize(("strength", "wins"), [(1.0, True), (-1.0, False)])
def test_the_reranker_wins_only_if_its_signals_help(strength, wins):
    random, targets = np.random.default_rng(0), np.arange(200) % 50
    truth = np.eye(50)[targets]
    evidence = random.normal(size=truth.shape) + 2 * truth
    signals = random.normal(size=(*truth.shape, 3)) + strength * truth[..., None]
    adapter = Adapter(4, 4)
    assert weigh(adapter, evidence, signals, targets).wins is wins
    assert adapter.evidence(signals)[np.arange(200), targets].mean() == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("reply", "query"),
    [
        ("In this image we can see a dog on a beach. In the back", "a dog on a beach"),
        ('"A red\n car at night."', "A red car at night"),
        ("Yes.", ""),
    ],
)
def test_a_reply_becomes_a_query(reply, query):
    assert as_query(reply) == query

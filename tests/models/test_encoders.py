import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from sentence_transformers import SentenceTransformer

from benchmarks.small_clip import small_clip
from benchmarks.stock import Stock
from framescout.models.encoders import SentenceEncoder, VisualEncoder
from framescout.models.runtimes import TorchRunner
from framescout.models.spec import TowerKind, TowerName, in_common_shapes, tokenize
from framescout.settings import Settings
from framescout_cli.samples import picture

PICTURES = [
    picture(name).resize((224, 224), Image.Resampling.BILINEAR)
    for name in ("astronaut.png", "chelsea.png", "page.png", "rocket.jpg")
]
LONG = "a woman in a yellow coat walks her two dogs along a windy beach while the sun goes down"
QUERIES = ["A Dog on a skateboard", "zwei Männer streiten sich im Regen", "海辺の夕日", LONG]
# The least cosine to stock fp32 that each runtime may have.
RUNTIMES = [("onnx-int8", 0.98), ("torch", 0.999)]


@pytest.fixture(scope="module")
def stock_vectors():
    stock = Stock()
    return stock.embed_pictures(PICTURES), np.stack([stock.embed_query(query) for query in QUERIES])


@pytest.fixture(scope="module")
def visual():
    return VisualEncoder(Settings().visual_model, Settings(runtime="onnx-int8"))


@pytest.mark.parametrize(("runtime", "least"), RUNTIMES)
def test_the_visual_encoder_stays_close_to_stock(stock_vectors, runtime, least):
    encoder = VisualEncoder(Settings().visual_model, Settings(runtime=runtime))
    frames, queries = stock_vectors
    assert (encoder.embed_frames(np.stack(PICTURES)) * frames).sum(axis=1).min() > least
    assert (np.vstack([encoder.embed_query(query) for query in QUERIES]) * queries).sum(axis=1).min() > least


@pytest.mark.parametrize(("runtime", "least"), RUNTIMES)
def test_the_sentence_encoder_stays_close_to_stock(runtime, least):
    name = Settings().subtitle_model
    stock = SentenceTransformer(name, model_kwargs={"dtype": torch.float32}).encode(
        QUERIES, normalize_embeddings=True
    )
    assert (SentenceEncoder(name, Settings(runtime=runtime)).embed_passages(QUERIES) * stock).sum(
        axis=1
    ).min() > least


def test_the_padding_that_a_gpu_gets_changes_no_vector():
    runner = TorchRunner(TowerName(Settings().subtitle_model, TowerKind.SENTENCES))
    inputs = tokenize(runner.tokenizer, runner.spec, QUERIES[:3])
    padded = in_common_shapes(inputs, runner.spec)
    assert [values.shape for values in padded] == [(4, 32), (4, 32)]
    assert runner.run(padded)[:3] == pytest.approx(runner.run(inputs), abs=1e-5)


def test_a_short_query_skips_padding_and_hardly_moves_whatever_its_batch(visual, stock_vectors):
    assert len(visual._text().spec.idle_positions) >= 10
    mixed = visual.embed_queries([*QUERIES, "a" * 200])[:-1]
    assert np.array_equal(mixed, [visual.embed_query(query) for query in QUERIES])
    assert (mixed * stock_vectors[1]).sum(axis=1).min() > 0.997


def test_a_vector_does_not_depend_on_its_batch_and_a_blank_has_none(visual):
    together = visual.embed_frames(np.stack([PICTURES[0], np.full((224, 224, 3), 16, np.uint8), PICTURES[1]]))
    assert np.array_equal(together[2], visual.embed_frames(np.stack(PICTURES[1:2]))[0])
    assert not together[1].any()


@pytest.mark.parametrize("text", ["a red kite over a field. " * 30, "海辺の夕日と白い犬" * 30])
def test_a_long_query_is_read_in_pieces(visual, text):
    snow = visual.embed_query("a snowman in winter")
    assert visual.embed_query(text + " A snowman in winter.") @ snow > visual.embed_query(text) @ snow


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_a_clip_model_is_served_like_siglip(tmp_path, runtime):
    folder = small_clip(tmp_path / "clip")
    kinds = transformers.CLIPModel, transformers.CLIPTokenizer, transformers.CLIPImageProcessorPil
    model, tokenizer, processor = (kind.from_pretrained(folder) for kind in kinds)
    with torch.inference_mode():
        stock = model.eval()(
            **tokenizer(["a cat"], return_tensors="pt"), **processor(PICTURES, return_tensors="pt")
        )

    encoder = VisualEncoder(str(tmp_path / "clip"), Settings(runtime=runtime, model_dir=tmp_path))
    assert encoder.embed_frames(np.stack(PICTURES)) == pytest.approx(stock.image_embeds.numpy(), abs=2e-3)
    assert encoder.embed_query("A cat") == pytest.approx(stock.text_embeds.numpy()[0], abs=2e-3)

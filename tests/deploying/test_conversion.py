"""The graphs that ONNX Runtime reads with, against the Keras network that they come from."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops

from qanet_tf import Reader
from qanet_tf.data.batches import Batcher
from qanet_tf.data.windows import cover
from qanet_tf.deploying import conversion
from qanet_tf.deploying.conversion import ConversionError, to_onnx
from qanet_tf.models import QANet
from qanet_tf.models.loading import new_network
from qanet_tf.reading.sessions import open_session
from tests.support import QUESTION, STORY, assert_refused, corpus_of, load, narrow, random_table, randomise

CORPUS = corpus_of(("Who sailed?", "Edric sailed to Quillhaven."), (QUESTION + " And when?" * 3, STORY * 2), ("A", "b"))
WINDOWS, TABLE = cover(CORPUS.context_lengths, 400), random_table(CORPUS.words[1:])
OPTIONS = "--chars", "--coattention", "--self_attention", "--attention_heads=2", "--decoder=seeded", "--decoder_steps=1"


def assert_same_outputs(network, graph):
    session = open_session(graph, 1)
    for rows in ([0, 1, 2], [2], [0, 0]):
        batch = Batcher(CORPUS, TABLE, network.settings)(WINDOWS[rows])
        logits, attention = map(np.asarray, network(batch, return_details=True))
        ours, mask = session.run(["logits", "attention"], batch), batch["context_real"]
        np.testing.assert_allclose(ours[0], logits[:, -1], atol=2e-4, rtol=1e-4)
        np.testing.assert_allclose(ours[1][mask], attention[mask], atol=1e-4)


@pytest.mark.parametrize("flags", [("best", "--heads=2"), ("gru", *OPTIONS)], ids=lambda flags: flags[0])
def test_the_graph_computes_what_keras_still_does_afterwards_on_any_shape(flags):
    network = new_network(narrow(*flags), TABLE, has_null=True)
    randomise(network, scale=0.2)
    graph = to_onnx(network)
    assert (b"SimplifiedLayerNormalization" in graph) == (flags[0] == "best")
    assert_same_outputs(network, graph)


class HeadsInTheBatch(keras.Layer):
    """Attention with the usual [B·H, T, d] reshape, and a product with reshapes of its own around it."""

    def build(self, shape):
        self.kernel = self.add_weight(shape=(shape[-1], shape[-1]))

    def call(self, x, mask=None):
        batch, length, width = ops.shape(x)
        heads = ops.reshape(ops.reshape(x, (-1, width)) @ self.kernel, (batch, length, 2, width // 2))
        heads = ops.reshape(ops.swapaxes(heads, 1, 2), (batch * 2, length, width // 2))
        bias = ops.reshape(ops.stack([ops.where(mask, 0.0, -1e4)] * 2, axis=1), (batch * 2, 1, length))
        attended = ops.softmax(heads @ ops.swapaxes(heads, 1, 2) + bias) @ heads
        return ops.reshape(ops.swapaxes(ops.reshape(attended, (batch, 2, length, width // 2)), 1, 2), ops.shape(x))


class StrongestChannel(keras.Layer):
    def call(self, x, mask=None):
        return x * ops.cast(ops.expand_dims(ops.argmax(x, axis=-1), -1) == ops.arange(x.shape[-1]), x.dtype)


class ReadsThePadding(keras.Layer):
    """It counts on zeros there, which the fused graph leaves out ahead of a product."""

    def call(self, x, mask=None):
        return x @ (ops.swapaxes(x, 1, 2) @ x) / 100


class Untranslatable(keras.Layer):
    def call(self, x, mask=None):
        return tf.math.lgamma(ops.abs(x) + 1)


def qanet_with(attention):
    network = QANet(narrow("fast", "--model_blocks=0", "--no_conv"), TABLE, block_attention=attention())
    randomise(network, scale=0.2)
    return network


@pytest.mark.parametrize(
    ("attention", "fuses"), [(HeadsInTheBatch, True), (StrongestChannel, True), (ReadsThePadding, False)]
)
def test_a_new_layer_converts_and_is_fused_only_where_that_is_right(attention, fuses):
    graph = to_onnx(network := qanet_with(attention))
    assert (b"SimplifiedLayerNormalization" in graph) == fuses
    assert_same_outputs(network, graph)


def test_an_operator_that_onnx_lacks_is_named():
    with pytest.raises(ConversionError, match="Lgamma"):
        to_onnx(qanet_with(Untranslatable))


def test_a_model_in_mixed_precision_converts_as_its_float32_copy():
    settings = narrow("fast", "--model_blocks=0", "--no_conv")
    mixed, plain = (new_network(settings, TABLE, has_null=True, dtype=dtype) for dtype in ("mixed_float16", "float32"))
    plain.assign(mixed.arrays())
    assert_same_outputs(plain, to_onnx(mixed))


def test_a_run_that_cannot_be_converted_has_its_summary_and_reads_through_keras(qanet, tiny, tmp_path, monkeypatch):
    run, summaries = tmp_path / "run", []

    def fails(network, **_):
        summaries.append(load(run / "summary.json"))
        raise RuntimeError("no such operator")

    monkeypatch.setattr(conversion, "onnx_graph", fails)
    code, _, err = qanet(*tiny, "--max_steps=2", f"--out_dir={run}")
    assert code == 0
    assert "cannot be converted to ONNX: no such operator. It reads through Keras" in err
    assert summaries[0]["steps"] == 2
    assert load(run / "summary.json")["dev_questions"]
    assert Reader.load(run).answer(QUESTION, STORY).text
    assert_refused(qanet("export", f"--model={run}", "--format=onnx", f"--output={tmp_path}/x"), "cannot be converted")

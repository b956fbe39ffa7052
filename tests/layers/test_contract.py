"""What every public layer promises, in a functional model with Keras's masks. test_on_jax.py runs it there too."""

import keras
import numpy as np
import pytest

from qanet_tf import layers
from tests.support import randomise

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # as Keras reports a lost mask or unbuilt weights

D, BLOCK = 8, {"width": 8, "convs": 1, "kernel": 3, "heads": 2}
# Each layer's arguments, and whether it takes the question too.
CASES = [
    ("AlignedQuestion", {}, True),
    ("BiRNN", {"width": 3}, False),
    ("CharCNN", {"char_width": 4, "kernels": (2, 3), "filters": 3, "batch_norm": True}, False),
    ("Coattention", {"heads": 2}, True),
    ("DotAttention", {}, True),
    ("EncoderBlock", BLOCK | {"width": 6}, False),
    ("EncoderBlock", BLOCK | {"question_heads": 2, "positions": "distance", "norm": "rms"}, True),
    ("EncoderStack", BLOCK | {"blocks": 1, "question_heads": 1, "attention": layers.SelfAttention(1)}, True),
    ("FeedForward", {"ratio": 2}, False),
    ("Highway", {}, False),
    ("IterativeDecoder", {"width": 4, "steps": 1, "pool_size": 2}, False),
    ("Linear", {"width": 3, "initializer": keras.initializers.RandomNormal(stddev=0.2)}, False),
    ("Pointer", {"has_null": True, "null_width": 4}, False),
    ("QuestionAttention", {"heads": 2}, True),
    ("QuestionGate", {}, True),
    ("RecurrentStack", {"width": 3, "kind": "gru", "right_padded": True}, False),
    ("SelfAttention", {"heads": 2}, False),
    ("SelfMatching", {"width": 4, "heads": 2}, False),
    ("SeparableConv", {"width": 4, "kernel": 3}, False),
    ("SharedDropout", {"rate": 0.5}, False),
    ("TrilinearAttention", {}, True),
]
POINTERS = "Pointer", "IterativeDecoder"
CONTEXT, QUESTION = np.array([[3, 1, 4, 0, 0], [5, 9, 2, 6, 5]]), np.array([[2, 7, 0], [1, 8, 2]])
each_layer = pytest.mark.parametrize(("name", "options", "takes_question"), CASES, ids=[case[0] for case in CASES])


def model_of(name, options, takes_question, dtype="float32"):
    """Word numbers → an embedding that masks 0, and gives it a vector like any other → the layer."""
    layer = getattr(layers, name)(**options, dtype=dtype, name="tested")
    if name == "CharCNN":
        inputs = [keras.Input((None, 2), dtype="int32")]
        return keras.Model(inputs, layer(*inputs)), [np.stack([CONTEXT, CONTEXT // 2], axis=-1)]
    inputs = [keras.Input((None,), dtype="int32") for _ in range(1 + takes_question)]
    context, *question = map(keras.layers.Embedding(10, D, mask_zero=True), inputs)
    output = layer(context, **{"question": question[0]} if question else {})
    return keras.Model(inputs, output), [CONTEXT, QUESTION][: len(inputs)]


def test_the_contract_covers_every_layer():
    assert {case[0] for case in CASES} == set(layers.__all__)


@each_layer
def test_a_layer_ignores_padding_passes_masks_on_and_loads_from_a_file(name, options, takes_question, tmp_path):
    model, inputs = model_of(name, options, takes_question)
    randomise(model)
    padded = model.predict_on_batch(inputs)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")

    alone = loaded.predict_on_batch([text[:1, :length] for text, length in zip(inputs, (3, 2), strict=False)])
    np.testing.assert_allclose(alone, padded[:1, ..., :4] if name in POINTERS else padded[:1, :3], atol=1e-4)
    mask = model.get_layer("tested").compute_mask(inputs[0], CONTEXT > 0)
    assert mask is None if name in POINTERS else (np.asarray(mask) == (CONTEXT > 0)).all()


@each_layer
def test_a_layer_trains_in_mixed_precision(name, options, takes_question):
    model, inputs = model_of(name, options, takes_question, keras.DTypePolicy("mixed_float16"))
    layer = model.get_layer("tested")
    assert model.output.dtype == ("float32" if name in POINTERS else "float16")
    copy = type(layer).from_config(layer.get_config())
    copy.build_from_config(layer.get_build_config())
    assert copy.compute_dtype == "float16"
    assert [(w.shape, w.dtype) for w in copy.weights] == [(w.shape, "float32") for w in layer.weights]

    before = model.get_weights()
    model.compile("sgd", lambda _, output: keras.ops.mean(keras.ops.tanh(output), axis=-1), auto_scale_loss=False)
    assert np.isfinite(model.train_on_batch(inputs, np.zeros(2)))
    assert all(np.isfinite(array).all() for array in model.get_weights())
    assert (model.get_weights()[0] != before[0]).any()


def test_an_rnn_skips_padding_wherever_it_stands():
    model, _ = model_of("BiRNN", {"width": 3}, takes_question=False)
    states = model.predict_on_batch([np.array([[3, 1, 4, 0, 0], [0, 3, 0, 1, 4]])])
    np.testing.assert_allclose(states[1, [1, 3, 4]], states[0, :3], atol=1e-5)


def test_layers_need_no_mask():
    context, question = (np.random.default_rng(size).normal(size=(2, size, 16)).astype("float32") for size in (5, 3))
    block, attention = layers.EncoderBlock(16, convs=1), layers.TrilinearAttention()
    masks = np.ones((2, 5), bool), np.ones((2, 3), bool)
    expected = attention(block(context, masks[0]), block(question, masks[1]), *masks)
    np.testing.assert_allclose(attention(block(context), block(question)), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"), [({"heads": 3}, "heads=3"), ({"norm": "batch"}, "rms"), ({"question_heads": 2}, "question")]
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        layers.EncoderBlock(**BLOCK | options)(np.zeros((1, 2, D), "float32"))

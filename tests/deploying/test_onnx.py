"""The graphs that ONNX Runtime reads with, against the Keras network that they come from."""

import numpy as np
import pytest

from qanet_tf.data.batches import Batcher
from qanet_tf.data.windows import cover
from qanet_tf.deploying.onnx_fusion import fused
from qanet_tf.deploying.onnx_graph import onnx_graph, serialised
from qanet_tf.models.loading import new_network
from qanet_tf.reading.sessions import open_session
from tests.support import QUESTION, STORY, corpus_of, narrow, random_table, randomise

CORPUS = corpus_of(("Who sailed?", "Edric sailed to Quillhaven."), (QUESTION + " And when?" * 3, STORY * 2), ("A", "b"))
WINDOWS, TABLE = cover(CORPUS.context_lengths, 400), random_table(CORPUS.words[1:])
OPTIONS = "--chars", "--coattention", "--self_attention", "--attention_heads=2", "--decoder=seeded", "--decoder_steps=1"


@pytest.mark.parametrize("flags", [("best", "--heads=2"), ("gru", *OPTIONS)], ids=lambda flags: flags[0])
def test_the_graph_computes_what_keras_does_on_any_shape(flags):
    network = new_network(narrow(*flags), TABLE, has_null=True)
    randomise(network, scale=0.2)
    batches = [Batcher(CORPUS, TABLE, network.settings)(WINDOWS[rows]) for rows in ([0, 1, 2], [2], [0, 0])]
    expected = [[np.asarray(output) for output in network(batch, return_details=True)] for batch in batches]
    session = open_session(serialised(fused(onnx_graph(network))), 1)
    for batch, (logits, attention) in zip(batches, expected, strict=True):
        ours, real = session.run(["logits", "attention"], batch), batch["context_real"]
        np.testing.assert_allclose(ours[0], logits[:, -1], atol=2e-4, rtol=1e-4)
        np.testing.assert_allclose(ours[1][real], attention[real], atol=1e-4)

"""From Keras to an ONNX graph that is known to compute the same."""

import dataclasses
import logging

import numpy as np
import tensorflow as tf

from qanet_tf.config.errors import UserError
from qanet_tf.data.batches import Batch, Batcher
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.windows import cover
from qanet_tf.deploying.onnx_fusion import fused
from qanet_tf.deploying.onnx_graph import onnx_graph, serialised
from qanet_tf.layers.recurrent import recurrence, with_scan
from qanet_tf.models.backend import require_tensorflow
from qanet_tf.models.network import Network
from qanet_tf.reading.sessions import open_session

log = logging.getLogger(__name__)

# The lengths of each batch's contexts and questions. One batch has a single row, and the other has padding.
CHECKED_SHAPES = ([5], [2]), ([19, 1, 11], [3, 7, 1])
TOLERANCE = 2e-3  # as a share of the largest logit


class ConversionError(UserError):
    """The model has a layer that cannot be translated to ONNX, or whose translation computes something else."""


def to_onnx(network: Network, *, fuse: bool = True, with_table: bool = False) -> bytes:
    """The model's graph, checked against Keras on batches of several shapes. The model stays as it is.

    With `fuse`, it has the operators that only ONNX Runtime knows, unless they fail the check.
    `with_table`, it holds the word vectors, and takes their rows.
    """
    require_tensorflow("converting to ONNX")
    network = _in_float32(network)
    checks = [_check_of(network, *lengths, with_table=with_table) for lengths in CHECKED_SHAPES]
    try:
        model = onnx_graph(network, with_table=with_table)
        graph = serialised(model)
        if fuse:
            try:
                return _checked(serialised(fused(model)), checks)
            except Exception as error:
                log.info("The graph is left unfused, which is a little slower: %s.", _cause(error))
        return _checked(graph, checks)
    except Exception as error:  # three libraries take part, and none names the errors that it raises
        raise ConversionError(f"the model cannot be converted to ONNX: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:300] or type(error).__name__


def _in_float32(network: Network) -> Network:
    if network.compute_dtype == "float32":
        return network
    copy = type(network).from_config(network.get_config() | {"dtype": "float32"})
    copy.table = network.table
    copy.assign(network.arrays())
    return copy


def _check_of(
    network: Network, contexts: list[int], questions: list[int], *, with_table: bool
) -> tuple[Batch, np.ndarray]:
    """A batch of random words for the graph, and the logits that Keras gives for it."""
    settings, table = dataclasses.replace(network.settings, window=max(*contexts, 8)), network.table
    words, ends = table.words[:200] or ["a"], np.cumsum([*contexts, *questions])
    ids = np.random.default_rng(0).integers(len(words), size=ends[-1], dtype=np.int32)
    context_ranges, question_ranges = np.split(np.column_stack([ends - [*contexts, *questions], ends]), 2)
    layout, unused = np.zeros(len(ids), np.uint8), np.zeros((0, 2))
    corpus = Corpus([], words, ids, unused, layout, context_ranges, question_ranges, unused)
    windows = cover(corpus.context_lengths, settings.window)
    with tf.device("CPU"), recurrence(with_scan):  # a GPU rounds its products more coarsely
        logits = np.asarray(network(Batcher(corpus, table, settings)(windows)))
    return Batcher(corpus, table, settings, with_vectors=not with_table)(windows), logits


def _checked(graph: bytes, checks: list[tuple[Batch, np.ndarray]]) -> bytes:
    session = open_session(graph, 1)
    for batch, expected in checks:
        (logits,) = session.run(["logits"], batch)
        largest = np.abs(expected[..., 1:] * batch["context_real"][:, None]).max()
        if logits.shape != expected.shape or not np.allclose(logits, expected, TOLERANCE, TOLERANCE * largest):
            raise ValueError("its logits there differ from those of Keras")
    return graph

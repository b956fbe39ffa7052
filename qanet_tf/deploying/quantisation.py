"""Giving a run a graph that multiplies in 8 bits."""

import numpy as np

from qanet_tf.data.batches import Batcher
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.windows import EXAMPLE, cover
from qanet_tf.deploying.conversion import to_onnx
from qanet_tf.deploying.onnx_int8 import quantised
from qanet_tf.models.network import Network
from qanet_tf.runs.folder import GRAPH, RunFolder
from qanet_tf.runs.graph_file import graph_key, save_graph

RANGE_WINDOWS = 128  # whose activations give the ranges


def save_8_bit_graph(folder: RunFolder, network: Network, corpus: Corpus) -> None:
    """`network` has the folder's weights, and `corpus` is like the text that it will read."""
    batcher = Batcher(corpus, network.table, network.settings)
    windows = cover(corpus.lengths_to_read, network.settings.window)
    # Each question counts alike, or one long text would give all the ranges.
    chances = 1 / np.bincount(windows[:, EXAMPLE])[windows[:, EXAMPLE]]
    chosen = np.random.default_rng(0).choice(windows, min(RANGE_WINDOWS, len(windows)), False, chances / chances.sum())
    graph = quantised(to_onnx(network), (batcher(window[None]) for window in chosen))
    save_graph(folder.path / GRAPH, graph_key(network.settings, folder.parts[1]), graph)

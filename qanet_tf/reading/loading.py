"""From a run folder to a Run that reads."""

import contextlib
import dataclasses
import logging
from pathlib import Path

from qanet_tf.config.backend import on_jax
from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import RuntimeName
from qanet_tf.reading.ensembles import Average, Conditional, Vote, member_decoding
from qanet_tf.reading.runs import ProbabilityRun, Run
from qanet_tf.reading.runtimes import KerasRuntime, OnnxRuntime, Runtime
from qanet_tf.reading.single import SingleRun
from qanet_tf.runs.folder import GRAPH, MEMBERS, EnsembleCard, RunFolder
from qanet_tf.runs.graph_file import graph_key, load_graph, save_graph
from qanet_tf.storage.cache import cache_dir

log = logging.getLogger(__name__)


def load_run(folder: RunFolder, runtime: RuntimeName = "onnx") -> Run:
    if isinstance(folder.card, EnsembleCard):
        return _ensemble(folder, folder.card, runtime)
    return SingleRun(KerasRuntime(folder.network()) if runtime == "keras" else fast_runtime(folder), folder.decoding)


def fast_runtime(folder: RunFolder, *, keep_in_run: bool = False) -> Runtime:
    """ONNX Runtime on the run's graph. One that it lacks is made, if TensorFlow is there to do it, and is cached."""
    card, (table, weights) = folder.model_card(), folder.parts
    key, place = graph_key(card.settings, weights), folder.path / GRAPH
    graph = load_graph(place, key)
    if not graph and not keep_in_run:
        graph = load_graph(place := cache_dir() / "graphs" / f"{key}.npz", key)
    if not graph:
        network = folder.network()
        if on_jax():
            return KerasRuntime(network)
        from qanet_tf.deploying.onnx_fusion import fused
        from qanet_tf.deploying.onnx_graph import onnx_graph, serialised

        log.info("Converting the model for fast reading, once.")
        _keep(place, key, graph := serialised(fused(onnx_graph(network))))
    return OnnxRuntime(graph, card.settings, table, has_null=card.has_null)


def _keep(path: Path, key: str, graph: bytes) -> None:
    with contextlib.suppress(OSError):  # a full or read-only disk only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        save_graph(path, key, graph)


def _ensemble(folder: RunFolder, card: EnsembleCard, runtime: RuntimeName) -> Run:
    decoding, members = folder.decoding, []
    for index in range(len(card.weights)):
        member = RunFolder.open(folder.path / MEMBERS / str(index))
        members.append(
            load_run(dataclasses.replace(member, decoding=member_decoding(member.decoding, decoding)), runtime)
        )
    averaged = [member for member in members if isinstance(member, ProbabilityRun)]
    if card.method == "average" and members and averaged == members:
        return Average(averaged, card.weights, decoding)
    if card.method == "vote" and members:
        return Vote(members, card.seed, decoding)
    if card.method == "conditional" and len(members) == 2:
        return Conditional(members, decoding)
    raise UserError(f"{folder.path} is damaged: its members do not fit the method {card.method}. Copy it again.")

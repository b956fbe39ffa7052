"""From a run folder to a Run that reads."""

import contextlib
import functools
import logging
from collections.abc import Iterator
from pathlib import Path

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import RuntimeName
from qanet_tf.reading.ensembles import Average, Conditional, Vote
from qanet_tf.reading.runs import ProbabilityRun, Run
from qanet_tf.reading.runtimes import OnnxRuntime, Runtime
from qanet_tf.reading.sessions import RejectedGraph
from qanet_tf.reading.single import SingleRun
from qanet_tf.reading.through_keras import runtime_from_weights
from qanet_tf.runs.folder import GRAPH, MEMBERS, EnsembleCard, RunFolder
from qanet_tf.runs.graph_file import graph_key, load_graph, save_graph
from qanet_tf.storage.cache import cache_entry, trim_cache

log = logging.getLogger(__name__)


def load_run(folder: RunFolder, runtime: RuntimeName = "onnx", threads: int | None = None) -> Run:
    if isinstance(folder.card, EnsembleCard):
        return _ensemble(folder, folder.card, runtime, threads)
    if runtime == "keras":
        return SingleRun(runtime_from_weights(folder, threads), folder.decoding)
    return SingleRun(fast_runtime(folder, threads=threads), folder.decoding)


def fast_runtime(folder: RunFolder, *, keep_in_run: bool = False, threads: int | None = None) -> Runtime:
    """ONNX Runtime on the run's graph. One that is missing, outdated or rejected is made again, and cached."""
    card, (table, weights) = folder.model_card(), folder.parts
    key = graph_key(card.settings, weights)
    runtime = functools.partial(
        OnnxRuntime, settings=card.settings, table=table, has_null=card.has_null, threads=threads
    )
    for place in _graph_files(folder, key, keep_in_run=keep_in_run):
        if graph := load_graph(place, key):
            try:
                return runtime(graph)
            except RejectedGraph as error:
                log.warning("warning: %s is not used. %s", place, error)
    return runtime_from_weights(folder, threads, functools.partial(_keep, place, key))


def _graph_files(folder: RunFolder, key: str, *, keep_in_run: bool) -> Iterator[Path]:
    """Where the graph may be. A new one goes to the last."""
    yield folder.path / GRAPH
    if not keep_in_run:
        yield cache_entry("graphs", f"{key}.npz")


def _keep(path: Path, key: str, graph: bytes) -> None:
    with contextlib.suppress(OSError):  # a full or read-only disk only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        save_graph(path, key, graph)
        trim_cache()


def _ensemble(folder: RunFolder, card: EnsembleCard, runtime: RuntimeName, threads: int | None) -> Run:
    decoding, paths = folder.decoding, (folder.path / MEMBERS / str(index) for index in range(len(card.weights)))
    members = [load_run(RunFolder.open(path), runtime, threads) for path in paths]
    averaged = [member for member in members if isinstance(member, ProbabilityRun)]
    if card.method == "average" and members and averaged == members:
        return Average(averaged, card.weights, decoding)
    if card.method == "vote" and members:
        return Vote(members, card.seed, decoding)
    if card.method == "conditional" and len(members) == 2:
        return Conditional(members, decoding)
    raise UserError(f"{folder.path} is damaged: its members do not fit the method {card.method}. Copy it again.")

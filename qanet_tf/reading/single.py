"""Reading with one network: contexts → windows → batches → logits → probabilities over each whole context."""

import functools
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from qanet_tf.config.backend import cores, gpus, on_jax
from qanet_tf.config.settings import Decoding
from qanet_tf.data.batches import Batch, Batcher, example_batch
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.windows import EXAMPLE, LENGTH, START, cover, owned
from qanet_tf.models.compiled import compile_reading
from qanet_tf.models.network import Network
from qanet_tf.reading.runs import ProbabilityRun, Progress, no_progress

# Context tokens in a batch. On a CPU, a layer's input and output then fit in one core's cache, but an RNN needs
# more rows to make each step of its loop worth starting.
CPU_TOKENS, RNN_TOKENS, GPU_TOKENS = 2048, 6144, 32768
_LOWEST_LOGIT = -150  # relative to the highest, so that no span's probability rounds to 0


class SingleRun(ProbabilityRun):
    def __init__(self, network: Network, decoding: Decoding, *, xla: bool = False, frozen: bool = True) -> None:
        """Unless `frozen`, the network's weights may change between readings, which are then slower."""
        super().__init__(decoding)
        self.network, self.xla, self.frozen = network, xla or on_jax(), frozen
        self._tokens = GPU_TOKENS if gpus() else CPU_TOKENS if network.settings.encoder == "conv" else RNN_TOKENS

    @functools.cached_property
    def _logits(self) -> Callable[[Batch], np.ndarray]:
        like = example_batch(self.network.settings, self.network.table)
        return compile_reading(self.network, like, xla=self.xla, frozen=self.frozen)

    def probabilities(
        self, corpus: Corpus, batch_size: int | None = None, progress: Progress = no_progress
    ) -> list[np.ndarray]:
        lengths = np.where(corpus.question_lengths > 0, corpus.context_lengths, 0)
        windows = cover(lengths, self.network.settings.window)
        batcher, logits_of = self._batcher(corpus), self._logits
        rows = np.column_stack([windows[:, EXAMPLE], windows[:, START], owned(windows)]).tolist()
        bounds = np.cumsum([0, *(lengths + 1)])
        logits = np.zeros((2, bounds[-1]))

        def read_batch(chosen: np.ndarray) -> int:
            # Under XLA the rows come in powers of 4, so that few shapes are compiled.
            padded = np.resize(chosen, 4 ** int(np.ceil(np.log2(len(chosen)) / 2))) if self.xla else chosen
            batch = logits_of(batcher(windows[padded]))
            # As log-odds against no answer, the logits of different windows are on one scale.
            batch = batch - batch[:, :, :1] if self.network.has_null else batch
            for index, window in zip(chosen.tolist(), batch, strict=False):
                example, start, low, high = rows[index]
                at = bounds[example] + 1
                logits[:, at + low : at + high] = window[:, 1 + low - start : 1 + high - start]
            return len(chosen)

        batches = list(self._batches(batcher, windows, batch_size))
        with ThreadPoolExecutor(cores()) as pool:
            for done in (pool.map if len(batches) > 1 else map)(read_batch, batches):
                progress(done / len(windows))
        return _softmaxes(logits, bounds, has_null=self.network.has_null)

    def attention(self, corpus: Corpus) -> np.ndarray:
        windows, batcher = cover(corpus.context_lengths, self.network.settings.window), self._batcher(corpus)
        parts = []
        for window, (low, high) in zip(windows, owned(windows) - windows[:, [START]], strict=True):
            weights = np.asarray(self.network(batcher(window[None]))[1])
            parts.append(weights[0, low:high, : corpus.question_lengths[0]])
        return np.concatenate(parts)

    def _batcher(self, corpus: Corpus) -> Batcher:
        return Batcher(corpus, self.network.table, self.network.settings, few_shapes=self.xla)

    def _batches(self, batcher: Batcher, windows: np.ndarray, batch_size: int | None) -> Iterator[np.ndarray]:
        """Indices of windows of like length, with those of one context, which share their words, together."""
        padded = batcher.padded_length(windows[:, LENGTH])
        order = np.argsort(-padded, kind="stable")
        while len(order):
            longest = padded[order[0]]
            size = batch_size or max(self._tokens // longest, 1)
            size = 4 ** int(np.log2(size) / 2) if self.xla else size
            size = np.count_nonzero(padded[order[:size]] > 0.75 * longest)
            yield order[:size]
            order = order[size:]


def _softmaxes(logits: np.ndarray, bounds: np.ndarray, *, has_null: bool) -> list[np.ndarray]:
    """The softmax of each stretch of [2, all] between two bounds, whose first place is its null position."""
    if not logits.size:
        return []
    nulls, sizes = bounds[:-1], np.diff(bounds)
    impossible = nulls[(sizes > 1) & (not has_null)]
    logits[:, impossible] = -np.inf
    logits -= np.repeat(np.maximum.reduceat(logits, nulls, axis=1), sizes, axis=1)
    values = np.exp(np.maximum(logits, _LOWEST_LOGIT, out=logits), out=logits)
    values[:, impossible] = 0
    values /= np.repeat(np.add.reduceat(values, nulls, axis=1), sizes, axis=1)
    return [values[:, low:high] for low, high in itertools.pairwise(bounds.tolist())]

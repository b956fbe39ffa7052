"""What computes a model's logits when it reads: ONNX Runtime, which starts at once, or Keras."""

import functools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from qanet_tf.config.backend import gpus, on_jax
from qanet_tf.config.cores import cores
from qanet_tf.config.settings import ModelSettings
from qanet_tf.data.batches import Batch, Padding
from qanet_tf.text.word_table import WordTable

if TYPE_CHECKING:
    from qanet_tf.models.network import Network

# Context tokens in a batch. On a CPU, a layer's input and output then fit in one core's cache, but an RNN needs
# more rows to make each step of its loop worth starting.
CPU_TOKENS, RNN_TOKENS, GPU_TOKENS = 2048, 6144, 32768
MOST_THREADS = 4  # on one batch; its operations are too small for more


class Runtime(ABC):
    padding: Padding

    def __init__(self, settings: ModelSettings, table: WordTable, *, has_null: bool) -> None:
        self.settings, self.table, self.has_null = settings, table, has_null
        self.batch_tokens = CPU_TOKENS if settings.encoder == "conv" else RNN_TOKENS

    @abstractmethod
    def logits(self, batch: Batch, *, alone: bool) -> np.ndarray:
        """[B, 2, 1 + C]. A batch that is `alone` may take all the cores."""

    @abstractmethod
    def attention(self, batch: Batch) -> np.ndarray:
        """[B, C, Q]"""


class OnnxRuntime(Runtime):
    # Rounding to 8 bits would magnify the last digit of a sum, which can change with the amount of padding.
    padding: Padding = "per_example"

    def __init__(self, graph: bytes, settings: ModelSettings, table: WordTable, *, has_null: bool) -> None:
        super().__init__(settings, table, has_null=has_null)
        self._session = _once(functools.partial(open_session, graph))
        # In 8 bits, an operator is over before a second thread has fetched its inputs.
        self._most_threads = 1 if b"QuantizeLinear" in graph else MOST_THREADS

    def logits(self, batch: Batch, *, alone: bool) -> np.ndarray:
        return self._session(min(cores(), self._most_threads) if alone else 1).run(["logits"], batch)[0]

    def attention(self, batch: Batch) -> np.ndarray:
        return self._session(1).run(["attention"], batch)[0]


def open_session(graph: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # it keeps a plan for each shape of batch, and shapes rarely repeat
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class KerasRuntime(Runtime):
    """It uses a GPU where there is one. Unless `frozen`, the weights may change between readings, which are slower."""

    def __init__(self, network: "Network", *, xla: bool = False, frozen: bool = True) -> None:
        super().__init__(network.settings, network.table, has_null=network.has_null)
        self.network, self._frozen, self._compiled = network, frozen, _once(self._compile)
        self.padding = "coarse" if xla or on_jax() else "fine"
        if gpus():
            self.batch_tokens = GPU_TOKENS

    def _compile(self) -> Callable[[Batch], np.ndarray]:
        from qanet_tf.models.compiled import compile_reading

        return compile_reading(self.network, xla=self.padding == "coarse", frozen=self._frozen)

    def logits(self, batch: Batch, *, alone: bool) -> np.ndarray:
        return self._compiled()(batch)

    def attention(self, batch: Batch) -> np.ndarray:
        return np.asarray(self.network(batch)[1])


def _once(make: Callable[..., Any]) -> Callable[..., Any]:
    """`functools.cache`, but threads that come at the same time wait for one result."""
    cached, lock = functools.cache(make), threading.Lock()

    def get(*arguments: Any) -> Any:
        with lock:
            return cached(*arguments)

    return get

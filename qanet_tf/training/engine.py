"""What a backend gives the training loop, and the choices that depend on the device."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from qanet_tf.config.settings import DeviceSettings
from qanet_tf.data.order import TrainingBatches
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.compiled import ON_JAX, gpus
from qanet_tf.training.learner import Learner


class Engine(ABC):
    """Feeds and runs the compiled step."""

    def __init__(self, settings: DeviceSettings) -> None:
        self.replicas = 1
        self.xla = ON_JAX or (bool(gpus()) if settings.xla is None else settings.xla)
        # NVIDIA's GPUs have bfloat16 from compute capability 8 on.
        fastest = "float32" if not gpus() else "bfloat16" if self.compute_capability() >= 8 else "float16"
        precision = settings.precision or fastest
        self.policy = precision if precision == "float32" else f"mixed_{precision}"

    @abstractmethod
    def compute_capability(self) -> float:
        """That of the first GPU, or 0 if it has none to tell."""

    @abstractmethod
    def compile(self, learner: Learner, batches: TrainingBatches) -> None:
        """Get ready to feed and to step."""

    @abstractmethod
    def feed(self, first_step: int, cropped: bool) -> Iterator[Any]:
        """The input of each step from this one on, made ahead of its use."""

    @abstractmethod
    def step(self, inputs: Any, rate: float) -> Tensor:
        """Update the learner, and return the loss."""

    def agree(self, values: Sequence[float]) -> list[float]:
        """The mean of each value over all workers, for decisions that they must take together."""
        return list(values)

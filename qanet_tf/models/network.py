"""Every reader: embed → encode → attend → model → point."""

import contextlib
from collections.abc import Iterator
from typing import Self

import keras
import numpy as np

from qanet_tf.config.settings import ModelSettings
from qanet_tf.data.batches import Batch, example_batch
from qanet_tf.layers.recurrent import BiRNN, Recurrence
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.embed import Embed
from qanet_tf.models.stages import Attend, Model, Point, encoder
from qanet_tf.text.word_table import WordTable

Weights = dict[str, np.ndarray]
WORD_ROWS = "embed/word_embedding/embeddings"


def seed_weights(seed: int) -> None:
    """Decide the initial weights of the networks that are made next."""
    keras.utils.set_random_seed(seed)


class Network(keras.Model):
    """Maps a batch to logits [B, S, 2, 1 + C], and to its context-query attention [B, C, Q]."""

    def __init__(self, settings: ModelSettings, table: WordTable, *, has_null: bool, policy: str = "float32") -> None:
        with _dtype_policy(policy):
            super().__init__(name="network")
            self.settings, self.table, self.has_null = settings, table, has_null
            self.embed = Embed(settings, 0 if table.width else table.size, name="embed")
            blocks, convs = settings.encoder_blocks, settings.encoder_convs
            self.encode = encoder(settings, blocks, convs, settings.kernel, name="encode")
            self.attend = Attend(settings, name="attend")
            self.model = Model(settings, name="model")
            self.point = Point(settings, has_null=has_null, name="point")
            self(example_batch(settings, table))

    def build(self, batch_shape: dict[str, tuple[int, ...]]) -> None:
        """The stages build themselves in the constructor's call."""

    def call(self, batch: Batch, training: bool = False) -> tuple[Tensor, Tensor]:
        context_real, question_real = batch["context_real"], batch["question_real"]
        context, question = self.embed(batch, training=training)  # [B, C, D], [B, Q, D]
        context = self.encode(context, context_real, training=training)
        question = self.encode(question, question_real, training=training)
        fused, attention = self.attend(context, question, context_real, question_real, training=training)
        m0, m1, m2 = self.model(fused, context_real, question, question_real, training=training)
        return self.point(m0, m1, m2, context_real), attention

    def named_variables(self) -> dict[str, keras.Variable]:
        """The weights under the names that run folders keep them by."""
        return {variable.path.removeprefix("network/"): variable for variable in self.weights}

    def arrays(self) -> Weights:
        return {name: np.array(variable.numpy()) for name, variable in self.named_variables().items()}

    def assign(self, weights: Weights) -> None:
        variables = self.named_variables()
        for name, array in weights.items():
            variables[name].assign(array)

    def recur_with(self, recurrence: Recurrence) -> Self:
        """Choose how the RNNs are computed, for a graph that will run elsewhere."""
        for layer in self._flatten_layers():
            if isinstance(layer, BiRNN):
                layer.recur = recurrence
        return self

    def parameters(self) -> int:
        return sum(int(np.prod(variable.shape)) for variable in self.trainable_weights)


@contextlib.contextmanager
def _dtype_policy(policy: str) -> Iterator[None]:
    """Layers take their types from a global setting, which the rest of the program may want otherwise."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)

"""A word's vector from its letters."""

import keras
import numpy as np
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers.base import Composite
from qanet_tf.layers.tensors import MASKED, Tensor, zero_padding
from qanet_tf.text.lexicon import ALPHABET_SIZE


class CharCNN(Composite):
    """For each kernel size: convolution, ReLU, optional batch norm, and the maximum over the word's letters."""

    def __init__(self, settings: ModelSettings, *, name: str) -> None:
        super().__init__(name=name)
        start = keras.initializers.RandomNormal(stddev=0.5)
        self.embedding = keras.layers.Embedding(ALPHABET_SIZE, settings.char_width, start, name="embedding")
        self.convs = [
            keras.layers.Conv1D(settings.char_filters, kernel, padding="same", activation="relu", name=f"conv{index}")
            for index, kernel in enumerate(settings.char_kernels)
        ]
        self.norm = keras.layers.BatchNormalization(momentum=0.9, name="norm") if settings.char_batch_norm else None

    def call(self, spellings: Tensor, training: bool = False) -> Tensor:
        """[W, L] letters, with 0 for padding → [W, kernels × filters]"""
        real = spellings > 0
        letters = zero_padding(self.embedding(spellings), real)
        filtered = ops.concatenate([conv(letters) for conv in self.convs], axis=-1)  # [W, L, F]
        if self.norm:
            filtered = self.norm(filtered, mask=real, training=training)
        # The first place always counts, so that a word of padding alone has an ordinary value.
        counts = ops.cast(real | (np.arange(real.shape[1]) == 0), filtered.dtype)
        return ops.max(filtered + ops.expand_dims((1 - counts) * MASKED, -1), axis=1)

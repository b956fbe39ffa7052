"""A new attention layer inside QANet, trained and timed beside the usual one.

usage: python examples/new_attention.py [TRAIN_FILE DEV_FILE]

Without files it uses the demo's invented sample, which shows that a layer learns, and not how well it reads.
"""

import functools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
from keras import ops

from qanet_tf.deploying.conversion import to_onnx
from qanet_tf.models import QANet, question_dataset

SMALL = {"width": 32, "encoder_convs": 1, "model_blocks": 0}  # leave these out for the whole `fast` preset


@keras.saving.register_keras_serializable()
class LinearAttention(keras.Layer):
    """φ(Q)·(φ(K)ᵀ·V) / (φ(Q)·Σφ(K)) with φ = elu + 1, at a cost linear in T (Katharopoulos et al. 2020)."""

    def __init__(self, heads: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def build(self, shape: tuple[int, ...]) -> None:
        width = shape[-1]
        self.project, self.merge = self.add_weight(shape=(width, 3 * width)), self.add_weight(shape=(width, width))

    def call(self, x: Any, mask: Any) -> Any:
        """[B, T, D], and a mask [B, T] that is false on padding → [B, T, D]"""
        batch, length, width = ops.shape(x)
        parts = ops.reshape(ops.matmul(x, self.project), (batch, length, 3 * self.heads, width // self.heads))
        queries, keys, values = ops.split(ops.swapaxes(parts, 1, 2), 3, axis=1)  # [B, H, T, D/H]
        queries, keys = ops.elu(queries) + 1, (ops.elu(keys) + 1) * ops.cast(mask[:, None, :, None], x.dtype)
        totals = ops.sum(queries * ops.sum(keys, axis=2, keepdims=True), axis=-1, keepdims=True)
        attended = ops.matmul(queries, ops.matmul(ops.swapaxes(keys, 2, 3), values)) / (totals + 1e-6)
        return ops.matmul(ops.reshape(ops.swapaxes(attended, 1, 2), (batch, length, width)), self.merge)


def batches_per_second(work: Callable[..., Any], dataset: Any) -> float:
    began = time.perf_counter()
    work(dataset, verbose=0)
    return len(dataset) / (time.perf_counter() - began)


def trial(name: str, attention: keras.Layer | None, train_file: Path, dev_file: Path) -> QANet:
    keras.utils.set_random_seed(0)
    model = QANet.from_preset("fast", block_attention=attention, **SMALL)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss, metrics=["sparse_categorical_accuracy"])
    train, dev = question_dataset(train_file, model, 16), question_dataset(dev_file, model, shuffle=False)
    model.fit(train, shuffle=False, verbose=0)
    _, accuracy = model.evaluate(dev, verbose=0)
    # Both are compiled by now, so this times the work alone.
    training = batches_per_second(functools.partial(model.fit, shuffle=False), train.take(20))
    reading = batches_per_second(model.evaluate, dev)
    print(f"{name}: accuracy {accuracy:.2f}; batches a second: {training:.0f} in training, {reading:.0f} in reading")
    return model


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = sys.argv[1:]
        if not files:
            subprocess.run([sys.executable, Path(__file__).parents[1] / "demo" / "make_sample.py", folder], check=True)
            files = [f"{folder}/train.json", f"{folder}/dev.json"]
        train_file, dev_file = map(Path, files)
        trial("softmax attention", None, train_file, dev_file)
        model = trial("linear attention", LinearAttention(), train_file, dev_file)
    print(f"It converts to an ONNX graph of {len(to_onnx(model)):,} bytes, which gives the logits of Keras.")


if __name__ == "__main__":
    main()

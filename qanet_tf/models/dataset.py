"""A question file as a tf.data.Dataset, for `fit`, `evaluate` and `predict`."""

import itertools
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import TrainSettings
from qanet_tf.data.batches import Batch, Batcher
from qanet_tf.data.corpus import NO_SPAN, Corpus
from qanet_tf.data.files import read_examples
from qanet_tf.data.order import TrainingBatches
from qanet_tf.data.windows import EXAMPLE, START, targets
from qanet_tf.models.backend import gpus, on_jax
from qanet_tf.models.compiled import signature
from qanet_tf.models.network import Network
from qanet_tf.text.tokens import Tokenizer

log = logging.getLogger(__name__)


def question_dataset(
    path: str | os.PathLike[str], model: Network, batch_size: int = 32, *, shuffle: bool = True, seed: int = 0
) -> Any:
    """Pairs of a batch for this model and its targets [B, 2]: the answer's first and last token, counted from 1.

    A row is a window of a context, and batch["windows"] [B, 3] gives its question's index in the file, its first
    token and its length. A window without the answer has the targets 0 or, unless the model `has_null`, is left out.
    With `shuffle`, each pass draws new batches of like length. Without it, they keep the file's order.
    """
    import tensorflow as tf

    if model.table.size > 1 and not model.table.words:
        raise UserError("this model was made from a config, and has no words. Give it the original's `table`.")
    corpus = Corpus.of(read_examples(Path(path).expanduser(), "spans"), Tokenizer(model.language))
    batcher = Batcher(corpus, model.table, model.settings, "coarse" if on_jax() or gpus() else "fine")
    order = TrainingBatches(batcher, TrainSettings(batch_size=batch_size, seed=seed), has_null=model.has_null)
    if not len(order.windows):
        raise UserError(f"{path}: no question has an answer, so there is nothing to learn.")
    if not model.has_null and (left_out := np.count_nonzero(corpus.answers[:, 0] == NO_SPAN)):
        log.warning("%s: left out %d questions with no answer, which need a model with has_null=True.", path, left_out)
    in_order = order.windows[np.lexsort((order.windows[:, START], order.windows[:, EXAMPLE]))]
    steps, epochs = order.steps_per_epoch, itertools.count()

    def pair(windows: np.ndarray) -> tuple[Batch, np.ndarray]:
        return batcher(windows) | {"windows": windows.astype(np.int32)}, targets(corpus, windows)

    def one_epoch() -> Iterator[tuple[Batch, np.ndarray]]:
        first = next(epochs) * steps
        for step in range(steps):
            yield pair(order.windows_at(first + step) if shuffle else in_order[step * batch_size :][:batch_size])

    specs = signature(pair(in_order[:1])[0]), tf.TensorSpec([None, 2], tf.int32)
    dataset = tf.data.Dataset.from_generator(one_epoch, output_signature=specs)
    return untuned(dataset.apply(tf.data.experimental.assert_cardinality(steps))).prefetch(2)


def untuned(dataset: Any) -> Any:
    """Closing a tuned pipeline waits for its tuner to wake, which can take a minute."""
    import tensorflow as tf

    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)

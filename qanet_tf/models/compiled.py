"""Running a network as a compiled function, on either backend."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qanet_tf.config.backend import on_jax
from qanet_tf.data.batches import Batch, variable_axes
from qanet_tf.models.network import Network


def signature(batch: Batch) -> dict[str, Any]:
    """TensorFlow's description of every batch like this one, so that one graph serves all sizes."""
    import tensorflow as tf

    return {
        name: tf.TensorSpec([None] * variable_axes(name) + [*array.shape[variable_axes(name) :]], array.dtype)
        for name, array in batch.items()
    }


def compile_reading(network: Network, like: Batch, *, xla: bool, frozen: bool) -> Callable[[Batch], np.ndarray]:
    """A function from a batch to the final logits [B, 2, 1 + C]. Unless `frozen`, it follows changes of the weights."""
    groups = network.trainable_variables, network.non_trainable_variables

    def values(of: Callable[[Any], Any]) -> list[list[Any]]:
        return [[of(variable) for variable in group] for group in groups]

    def logits(weights: list[list[Any]], batch: Batch) -> Any:
        return network.stateless_call(*weights, batch)[0][0][:, -1]

    if on_jax():
        import jax

        compiled = jax.jit(logits)
        return lambda batch: np.asarray(compiled(values(lambda variable: variable.value), batch))
    import tensorflow as tf

    # As constants, products of weights are computed once, and oneDNN lays each matrix out once.
    arrays = values(lambda variable: variable.numpy()) if frozen else None

    def traced(batch: Batch) -> Any:
        return logits(tf.nest.map_structure(tf.constant, arrays) if frozen else values(tf.convert_to_tensor), batch)

    graph = tf.function(traced, autograph=False, jit_compile=xla).get_concrete_function(signature(like))
    return lambda batch: graph({name: tf.constant(array) for name, array in batch.items()}).numpy()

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


def compile_reading(network: Network, like: Batch, *, xla: bool) -> Callable[[Batch], np.ndarray]:
    """A function from a batch to the final logits [B, 2, 1 + C], under the network's weights at the time."""
    if on_jax():
        import jax

        compiled = jax.jit(lambda trained, fixed, batch: network.stateless_call(trained, fixed, batch)[0][0][:, -1])
        groups = network.trainable_variables, network.non_trainable_variables
        return lambda batch: np.asarray(compiled(*([v.value for v in group] for group in groups), batch))
    import tensorflow as tf

    function = tf.function(lambda batch: network(batch)[0][:, -1], autograph=False, jit_compile=xla)
    graph = function.get_concrete_function(signature(like))
    return lambda batch: graph({name: tf.constant(array) for name, array in batch.items()}).numpy()

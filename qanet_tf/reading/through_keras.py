"""The one place where reading crosses to Keras. All else in this folder, and below it, runs without Keras."""

from collections.abc import Callable

from qanet_tf.reading.runtimes import Runtime
from qanet_tf.runs.folder import RunFolder


def runtime_from_weights(
    folder: RunFolder, threads: int | None, keep_graph: Callable[[bytes], None] | None = None
) -> Runtime:
    """Keras on the run's weights or, with `keep_graph`, ONNX Runtime on a new graph, where one can be made."""
    _ = folder.parts  # a damaged run is refused before the slow import
    from qanet_tf.deploying.keras_runtime import new_runtime

    return new_runtime(folder, threads, keep_graph)

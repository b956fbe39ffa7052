"""The readers as Keras models, and what runs them on each backend."""

from qanet_tf.models.backend import start_keras

start_keras()

from qanet_tf.config.settings import ModelSettings  # noqa: E402
from qanet_tf.models.bidaf import BiDAF  # noqa: E402
from qanet_tf.models.dataset import question_dataset  # noqa: E402
from qanet_tf.models.qanet import QANet  # noqa: E402

__all__ = ["BiDAF", "ModelSettings", "QANet", "question_dataset"]

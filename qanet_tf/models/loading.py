"""The model that settings or a run folder call for, whether it is a QANet or a BiDAF."""

import keras

from qanet_tf.config.settings import ModelSettings
from qanet_tf.models.bidaf import BiDAF
from qanet_tf.models.network import Network
from qanet_tf.models.qanet import QANet
from qanet_tf.runs.folder import RunFolder
from qanet_tf.text.word_table import WordTable


def seed_weights(seed: int) -> None:
    """Decide the initial weights of the networks that are made next."""
    keras.utils.set_random_seed(seed)


def new_network(settings: ModelSettings, table: WordTable, *, has_null: bool, dtype: str = "float32") -> Network:
    return _model_class(settings)(settings, table, has_null=has_null, dtype=dtype)


def load_network(folder: RunFolder) -> Network:
    return _model_class(folder.model_card().settings).from_run(folder, dtype="float32")


def _model_class(settings: ModelSettings) -> type[Network]:
    return QANet if settings.encoder in QANet.ENCODERS else BiDAF

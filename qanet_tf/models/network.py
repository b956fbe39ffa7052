"""What QANet and BiDAF share as Keras models: where they come from, how `fit` and `predict` run, and how they save."""

import dataclasses
import os
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import Decoding, ModelSettings
from qanet_tf.data.batches import example_batch
from qanet_tf.layers.base import part_of
from qanet_tf.layers.pointer import IMPOSSIBLE
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.embed import Embed
from qanet_tf.models.presets import preset_arguments
from qanet_tf.reading.calibration import dev_summary
from qanet_tf.runs.folder import RUN, SUMMARY, WEIGHTS, WORDS, ModelCard, RunFolder, damage_named
from qanet_tf.storage.archive import checksum, save_arrays
from qanet_tf.storage.outputs import atomic, check_new_folder, write_json
from qanet_tf.text.word_table import WordTable

Weights = dict[str, np.ndarray]
WORD_ROWS = "embed/word_embedding/embeddings"


class Network(keras.Model):
    """Maps a batch to logits [B, 2, 1 + C]: of the start and of the end, over the null position and the C tokens.

    With `return_details`, `call` gives the logits [B, S, 2, 1 + C] of all the decoder's S estimates, and the
    context-query attention [B, C, Q]. Keras hands `training` on to the layers inside.
    """

    ENCODERS: ClassVar[tuple[str, ...]]
    DEFAULT_PRESET: ClassVar[str]

    def __init__(
        self, settings: ModelSettings, table: WordTable, *, has_null: bool = False, language: str = "en", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if settings.encoder not in self.ENCODERS:
            other = "QANet" if settings.encoder == "conv" else "BiDAF"
            raise UserError(f"a model with --encoder={settings.encoder} is no {type(self).__name__}. Use {other}.")
        self.settings, self.table, self.has_null, self.language = settings, table, has_null, language
        self.custom_layers: dict[str, Any] = {}  # the configs of arguments that no setting describes
        self.embed = Embed(settings, 0 if table.width else table.size, **part_of(self, "embed"))

    @classmethod
    def from_preset(cls, preset: str | None = None, **options: Any) -> Self:
        """An untrained model. Keywords are the model flags of `qanet train`, such as `heads=8`, and its data flags
        `train_file`, `vectors`, `max_vectors` and `language`. Any other goes to the constructor.

        Without `vectors`, the words have those of the bundled reader.
        """
        return cls(**preset_arguments(preset or cls.DEFAULT_PRESET, options))

    @classmethod
    def from_run(cls, run: str | os.PathLike[str] | RunFolder | None = None, **kwargs: Any) -> Self:
        """The trained model of a run folder, or of the bundled reader."""
        if not isinstance(run, RunFolder):
            run = RunFolder.open(None if run is None else Path(run).expanduser())
        card, (table, weights) = run.model_card(), run.parts
        network = cls(card.settings, table, has_null=card.has_null, language=run.language, **kwargs)
        with damage_named(run.path):
            shapes = {name: tuple(variable.shape) for name, variable in network.named_variables().items()}
            if shapes != {name: array.shape for name, array in weights.items()}:
                raise ValueError(f"{WEIGHTS} does not fit the model that {RUN} describes")
            network.assign(weights)
        return network

    def save_run(self, path: str | os.PathLike[str]) -> None:
        """Write a new run folder, which `Reader.load` and the commands take."""
        if self.custom_layers:
            raise UserError(f"a run folder cannot describe {min(self.custom_layers)}. Save a .keras file with `save`.")
        check_new_folder(path := Path(path).expanduser(), "path")
        with atomic(path) as partial:
            self.table.save(partial / WORDS)
            save_arrays(partial / WEIGHTS, self.arrays())
            card = ModelCard(
                settings=self.settings, has_null=self.has_null, words=checksum(partial / WORDS), training={}
            )
            RunFolder(path=partial, language=self.language, decoding=Decoding(abstain=self.has_null), card=card).write()
            write_json(partial / SUMMARY, {"parameters": self.parameters()} | dev_summary({}), indent=2)

    def create_weights(self) -> None:
        """The last step of a constructor."""
        self(example_batch(self.settings, self.table))

    def build(self, batch_shape: Any) -> None:
        """The layers build themselves in `create_weights`."""

    def named_variables(self) -> dict[str, keras.Variable]:
        """The weights under the names that run folders keep. A dot in a layer's name stands for a slash."""
        return {variable.path.removeprefix(f"{self.path}/").replace(".", "/"): variable for variable in self.weights}

    def arrays(self) -> Weights:
        return {name: np.array(variable.numpy()) for name, variable in self.named_variables().items()}

    def assign(self, weights: Weights) -> None:
        variables = self.named_variables()
        for name, array in weights.items():
            variables[name].assign(array)

    def parameters(self) -> int:
        return sum(int(np.prod(variable.shape)) for variable in self.trainable_weights)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        """An iterative decoder learns from all its estimates, and `call` returns only the last. So it runs again."""
        if self.settings.decoder == "plain":
            return super().compute_loss(x, y, y_pred, sample_weight, training)
        estimates = ops.unstack(self(x, training=training, return_details=True)[0], axis=1)
        targets = ops.concatenate([y] * len(estimates))
        weights = None if sample_weight is None else ops.concatenate([sample_weight] * len(estimates))
        return super().compute_loss(x, targets, ops.concatenate(estimates), weights, training)

    def predict_step(self, *arguments: Any) -> Any:
        """Logits padded to the window's length, so that `predict` can join batches of different lengths."""
        result = super().predict_step(*arguments)
        logits, *state = result if isinstance(result, tuple) else [result]  # on JAX, the state comes along
        missing = 1 + self.settings.window - ops.shape(logits)[-1]
        missing = max(missing, 0) if isinstance(missing, int) else ops.maximum(missing, 0)
        logits = ops.pad(logits, [(0, 0), (0, 0), (0, missing)], constant_values=IMPOSSIBLE)
        return (logits, *state) if state else logits

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": self.dtype_policy.name,
            "settings": dataclasses.asdict(self.settings),
            "table_shape": [self.table.size, self.table.width],
            "has_null": self.has_null,
            "language": self.language,
            **self.custom_layers,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Like the weights, the words are no part of the config: a .keras file brings them through `load_assets`."""
        config = dict(config)
        size, width = config.pop("table_shape")
        no_words = WordTable.from_rows({}, np.zeros((size, width), np.int8), np.zeros(size, np.float32))
        return cls(ModelSettings(**config.pop("settings")), no_words, **config)

    def save_assets(self, folder: str) -> None:
        self.table.save(Path(folder))

    def load_assets(self, folder: str) -> None:
        mapped = WordTable.load(Path(folder))  # Keras is about to delete these files
        self.table = WordTable(mapped.words, mapped.rows.copy(), mapped.codes.copy(), mapped.scales.copy())

"""A preset and keywords, as the arguments of a model."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import Settings, setting
from qanet_tf.config.flags import parse_flags
from qanet_tf.config.settings import DataSettings, DeviceSettings, ModelSettings, TrainSettings
from qanet_tf.data.corpus import NO_SPAN, Corpus
from qanet_tf.data.files import read_examples
from qanet_tf.runs.folder import RunFolder
from qanet_tf.text.tokens import Tokenizer
from qanet_tf.text.vectors import NO_VECTORS, build_word_table, check_vectors


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Preset(Settings):
    preset: str | None = setting(None, "Its name.")
    data: DataSettings
    model: ModelSettings
    train: TrainSettings
    device: DeviceSettings


def preset_arguments(preset: str, options: dict[str, Any]) -> dict[str, Any]:
    flags = {field.name for field in dataclasses.fields(ModelSettings)}
    chosen = {name: value for name, value in options.items() if name in flags}
    settings = dataclasses.replace(parse_flags(_Preset, [f"--preset={preset}"]).model, **chosen)
    return {"settings": settings} | _with_words(**{name: options[name] for name in options.keys() - flags})


def _with_words(
    train_file: str | os.PathLike[str] | None = None,
    vectors: str | os.PathLike[str] | None = None,
    max_vectors: int = DataSettings.max_vectors,
    language: str = DataSettings.language,
    **rest: Any,
) -> dict[str, Any]:
    """The training file adds its rare words to the table, and says whether the model needs a null position."""
    if vectors == NO_VECTORS and train_file is None:
        raise UserError('vectors="none" learns a vector for each word of a file. Give it as train_file.')
    if vectors is not None:
        check_vectors(vectors := str(vectors))
    counts, has_null = {}, False
    if train_file is not None:
        corpus = Corpus.of(read_examples(Path(train_file).expanduser(), "spans"), Tokenizer(language))
        counts, has_null = dict(corpus.word_counts()), bool((corpus.answers == NO_SPAN).any())
    table = RunFolder.open(None).parts[0] if vectors is None else build_word_table(vectors, counts, max_vectors)
    return {"table": table, "has_null": has_null, "language": language} | rest

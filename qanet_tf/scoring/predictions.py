"""Prediction files in the official layout, {id: text}."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from qanet_tf.config.errors import UserError
from qanet_tf.formats.contents import read_json
from qanet_tf.formats.examples import Example

log = logging.getLogger(__name__)


def read_predictions(path: Path, examples: Sequence[Example]) -> dict[str, str]:
    """The predictions for `examples`, with a warning if some are missing."""
    found = read_json(path)
    layout = 'Predictions are one JSON object, {"id": "answer text", ...}, as `qanet predict` writes.'
    if not isinstance(found, dict):
        raise UserError(f"{path} is not a JSON object. {layout}")
    for id, text in found.items():
        if not isinstance(text, str):
            raise UserError(f'{path}: the value of "{id[:80]}" is not text. {layout}')
    predictions = {example.id: found[example.id] for example in examples if example.id in found}
    if not predictions:
        raise UserError(f"{path} has no id in common with the data. Pass the --data that it was predicted from.")
    if missing := len(examples) - len(predictions):
        log.warning(f"{path}: no prediction for {missing:,} of {len(examples):,} questions, which score 0.")
    return predictions


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with its folders where two files share a name."""
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    common = os.path.commonpath([path.absolute().parent for path in paths])
    return [str(path.absolute().relative_to(common)) for path in paths]

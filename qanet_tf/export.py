"""usage: qanet export [--model=RUN] --format=saved_model|onnx --output=PATH

Write a model for serving elsewhere, with its word vectors inside. It takes any batch size and any length.
Its vocabulary and a description of its inputs go beside an ONNX file, and into a SavedModel's assets.extra."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.fields import REQUIRED, Settings, setting


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    model: Path | None = setting(None, "A run folder. By default, the bundled reader.")
    format: Literal["saved_model", "onnx"] = setting(REQUIRED, "A folder for TensorFlow, or a file of ONNX opset 18.")
    output: Path = setting(REQUIRED, "The ONNX file to write, or a new folder.")


def main(flags: Flags) -> None:
    own_process()
    from qanet_tf.deploying.exports import export_onnx, export_saved_model
    from qanet_tf.runs.folder import RunFolder

    export = export_onnx if flags.format == "onnx" else export_saved_model
    written = export(RunFolder.open(flags.model), flags.output)
    logging.getLogger("qanet_tf").info("Wrote %s", ", ".join(map(str, written)))


if __name__ == "__main__":
    run_command(Flags, main)

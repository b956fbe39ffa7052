"""usage: qanet compress --model=RUN --dev_file=F [--calibration_file=F…] --out_dir=RUN

Write a smaller and faster copy of a run, and print its summary. The word vectors are folded into their
projection, the weights take 16 bits, and reading multiplies in 8. The questions give the ranges of those
products, the thresholds for abstaining and the calibration of the scores."""

import json
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.fields import REQUIRED, Settings, setting


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    model: Path = setting(REQUIRED, "A finished run.")
    dev_file: Path = setting(REQUIRED, "Questions with answers, like those that it will meet.")
    calibration_file: tuple[Path, ...] = setting(
        (),
        "Questions with answers on mixed kinds of text, which the run was not trained on. They calibrate the scores "
        "in place of the dev file. Repeat the flag for several files.",
    )
    out_dir: Path = setting(REQUIRED, "The run folder to write, which must be new or empty.")


def main(flags: Flags) -> None:
    own_process()
    from qanet_tf.deploying.compression import compress
    from qanet_tf.runs.folder import RunFolder

    summary = compress(RunFolder.open(flags.model), flags.dev_file, flags.out_dir, flags.calibration_file)
    print(json.dumps(summary, indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

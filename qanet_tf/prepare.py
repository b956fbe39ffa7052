"""usage: qanet prepare --train_file=F --dev_file=F --vectors=V --out_dir=DIR

Tokenise training data into a folder of arrays. `qanet train --prepared=DIR` trains from it on
another machine, which needs neither spaCy nor the files."""

import logging
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.command import run_command
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.config.settings import DataSettings
from qanet_tf.storage.outputs import check_new_folder


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    out_dir: Path = setting(REQUIRED, "The folder to write, which must be new or empty.")
    data: DataSettings


def main(flags: Flags) -> None:
    from qanet_tf.data.prepared import Prepared, Sources

    check_new_folder(flags.out_dir)
    Prepared.cached(Sources.find(flags.data)).save(flags.out_dir)
    logging.getLogger("qanet_tf").info("Wrote %s", flags.out_dir)


if __name__ == "__main__":
    run_command(Flags, main)

"""usage: qanet ensemble --models=RUN,RUN,... --method=vote|average|conditional --out_dir=RUN

Combine runs into a run folder that predict, ask and Reader take like any other, and print its summary."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.fields import REQUIRED, Settings, setting


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    models: tuple[str, ...] = setting(REQUIRED, "Run folders, with commas between them.")
    method: Literal["vote", "average", "conditional"] = setting(
        "average",
        "A majority vote; the mean of the probabilities, weighted by dev F1; "
        "or the first run decides whether to answer and the second picks the span.",
    )
    out_dir: Path = setting(REQUIRED, "The run folder to write, which must be new or empty.")
    dev_file: Path | None = setting(None, "Questions to score the ensemble on, and to fit its threshold.")
    seed: int = setting(0, "Breaks ties in a vote.")


def main(flags: Flags) -> None:
    from qanet_tf.reading.combine import combine

    own_process()
    paths = [Path(name).expanduser() for name in flags.models]
    print(json.dumps(combine(paths, flags.method, flags.out_dir, flags.dev_file, flags.seed), indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

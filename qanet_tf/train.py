"""usage: qanet train --preset=fast --train_file=F --dev_file=F --vectors=V --out_dir=RUN

Train a reader, and print its summary. The same command resumes a run that was stopped.
With no file flags, SQuAD 1.1 and GloVe are downloaded once."""

import dataclasses
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.fields import Settings, setting
from qanet_tf.config.flags import preset_names
from qanet_tf.config.settings import JobSettings

FINE_TUNING = {"learning_rate": 0.0003, "warmup_steps": 20, "decay": "linear"}


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    preset: str | None = setting(None, f"One of {', '.join(preset_names())}. Other flags override it.")
    job: JobSettings

    @classmethod
    def inherited(cls, values: dict[str, Any], *, has_recipe: bool) -> dict[str, Any]:
        """--init_from brings its run's language and, with no recipe, fine-tunes that run's model."""
        if not values.get("init_from"):
            return {}
        from qanet_tf.runs.folder import RunFolder

        folder = RunFolder.open(Path(values["init_from"]).expanduser())
        card = folder.model_card()
        recipe = dataclasses.asdict(card.settings) | {"foreign_share": card.training.get("foreign_share")} | FINE_TUNING
        return ({} if has_recipe else recipe) | {"language": folder.language}


def main(flags: Flags) -> None:
    started = time.monotonic()
    own_process(xla=bool(flags.job.device.xla))
    from qanet_tf.training.job import train

    print(json.dumps(train(flags.job, started), indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

"""usage: qanet evaluate --data=FILE --predictions=predictions.json

Score predictions as the official SQuAD scripts do, and print one JSON object: exact, f1, total,
their HasAns_ and NoAns_ parts, and AvNA. A question with no prediction scores 0."""

import json
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.command import run_command
from qanet_tf.config.fields import REQUIRED, Settings, setting


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    data: Path = setting(REQUIRED, "The questions, with their gold answers.")
    predictions: Path = setting(REQUIRED, "A JSON file of {id: answer text}, where the empty text means no answer.")


def main(flags: Flags) -> None:
    from qanet_tf.data.files import read_examples
    from qanet_tf.scoring.metrics import score
    from qanet_tf.scoring.predictions import read_predictions

    examples = read_examples(flags.data, need="answers")
    print(json.dumps(score(examples, read_predictions(flags.predictions, examples)), indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

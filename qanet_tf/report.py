"""usage: qanet report --data=FILE --predictions=a.json,b.json --output=report.html [--model=RUN]

Compare prediction files on one self-contained HTML page: scores with intervals, where they are won
and lost, and examples that one file gets right and another wrong."""

import logging
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.storage.outputs import atomic, check_output


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    data: Path = setting(REQUIRED, "The questions, with their gold answers.")
    predictions: tuple[str, ...] = setting(REQUIRED, "Files of {id: answer text}, with commas between them.")
    output: Path = setting(REQUIRED, "The HTML page to write.")
    model: Path | None = setting(None, "A run folder, whose context-query attention is drawn for each example.")


def main(flags: Flags) -> None:
    from qanet_tf.data.files import read_examples
    from qanet_tf.runs.folder import run_files
    from qanet_tf.scoring.page import render_page
    from qanet_tf.scoring.predictions import read_predictions, short_names

    if "" in flags.predictions:
        raise UserError("--predictions has an empty file name. Write a.json,b.json with no space after the comma.")
    paths = [Path(name).expanduser() for name in flags.predictions]
    check_output(flags.output, flags.data, *paths, *(run_files(flags.model) if flags.model else ()))
    examples = read_examples(flags.data, need="answers")
    predictions = [read_predictions(path, examples) for path in paths]
    attention = None
    if flags.model:
        from qanet_tf.reading.reader import Reader

        attention = Reader.load(flags.model).attention
    page = render_page(flags.data.name, examples, short_names(paths), predictions, attention)
    with atomic(flags.output) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")  # JSON can hold lone surrogates
    logging.getLogger("qanet_tf").info(f"Wrote {flags.output}")


if __name__ == "__main__":
    run_command(Flags, main)

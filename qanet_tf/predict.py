"""usage: qanet predict [--model=RUN] --input=FILE --output=predictions.json

Answer every question of a file, and write {id: answer text} as the official SQuAD scripts take it."""

import logging
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.config.settings import ReaderSettings
from qanet_tf.storage.outputs import check_output, write_json


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    input: Path = setting(REQUIRED, "The questions. They need no answers.")
    output: Path = setting(REQUIRED, "The JSON file to write.")
    no_answer_output: Path | None = setting(None, "Also write {id: no-answer probability}, for --na-prob-file.")
    batch_size: int | None = setting(None, "Windows read at once. By default, what suits the device.", low=1)
    reader: ReaderSettings


def main(flags: Flags) -> None:
    from tqdm import tqdm

    from qanet_tf.data.corpus import Corpus
    from qanet_tf.data.files import read_examples
    from qanet_tf.reading.reader import Reader
    from qanet_tf.reading.runs import predictions
    from qanet_tf.runs.folder import run_files

    if flags.no_answer_output and flags.no_answer_output.resolve() == flags.output.resolve():
        raise UserError("--output and --no_answer_output name one file. Give each its own.")
    for output in filter(None, (flags.output, flags.no_answer_output)):
        check_output(output, flags.input, *run_files(flags.reader.model))
    examples = read_examples(flags.input, "questions")
    own_process()
    reader = Reader.of(flags.reader)
    corpus = Corpus.of(examples, reader.tokenizer)
    with tqdm(total=1, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", leave=False, disable=None) as bar:
        readings = reader.run.read(
            corpus, batch_size=flags.batch_size, progress=lambda s: bar.update(min(s, 1 - bar.n))
        )
    write_json(flags.output, predictions(corpus, readings, reader.run.decoding))
    if flags.no_answer_output:
        write_json(flags.no_answer_output, {e.id: r.no_answer for e, r in zip(examples, readings, strict=True)})
    log = logging.getLogger("qanet_tf")
    if blank := sum(not reading.spans for reading in readings):
        log.warning("%d questions got no answer, because they or their contexts are empty.", blank)
    log.info("Wrote %d answers to %s", len(readings), flags.output)


if __name__ == "__main__":
    run_command(Flags, main)

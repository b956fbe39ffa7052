"""usage: qanet ask --model=RUN --question=Q (--context=TEXT | --context_file=FILE)

Answer one question about a text. Prints one answer a line, and an empty line for no answer."""

import dataclasses
import json
import logging
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.config.settings import DecodingOverrides


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    model: Path = setting(REQUIRED, "A run folder.")
    question: str = setting(REQUIRED, "The question.")
    context: str | None = setting(None, "The text to answer from.")
    context_file: Path | None = setting(None, "A UTF-8 file with that text.")
    top_k: int = setting(1, "How many answers to print, best first.", low=1)
    json: bool = setting(False, "Print a list of {answer, start, end, score}.")
    decoding: DecodingOverrides


def main(flags: Flags) -> None:
    from qanet_tf.data.contents import decode, read_bytes
    from qanet_tf.data.visible import is_blank
    from qanet_tf.reading.reader import Reader

    if (flags.context is None) == (flags.context_file is None):
        raise UserError("give the text with either --context=TEXT or --context_file=FILE.")
    path = flags.context_file
    context = decode(path, read_bytes(path)) if path else flags.context or ""
    for name, text in (("question", flags.question), ("context", context)):
        if is_blank(text):
            raise UserError(f"the {name} is empty.")
    reader = Reader.load(flags.model, **dataclasses.asdict(flags.decoding))
    answers = reader.top_answers(flags.question, context, flags.top_k)
    if flags.json:
        print(json.dumps([{"answer": a.text, "start": a.start, "end": a.end, "score": a.score} for a in answers]))
        return
    if not answers[0].text:
        logging.getLogger("qanet_tf").info("The text seems to hold no answer.")
    for answer in answers:
        # One line, with no control character of the text left to act on the terminal.
        print(" ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in answer.text).split()))


if __name__ == "__main__":
    run_command(Flags, main)

"""usage: qanet ask [--model=RUN] [--question=Q] [--context=TEXT | --context_file=FILE]

Answer questions about a text, which may also come from a pipe. Without --question, it takes one question
after another. A terminal shows each answer in its sentence. Elsewhere it prints one answer a line, and an
empty line for no answer."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import Settings, setting
from qanet_tf.config.settings import ReaderSettings
from qanet_tf.formats.contents import MAX_BYTES, check_size, decode, read_bytes
from qanet_tf.text.visible import is_blank


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    question: str | None = setting(None, "The question.")
    context: str | None = setting(None, "The text to answer from.")
    context_file: Path | None = setting(None, "A UTF-8 file with that text.")
    top_k: int = setting(1, "How many answers to print, best first.", low=1)
    json: bool = setting(False, "Print a list of {answer, start, end, score}, on one line for each question.")
    reader: ReaderSettings


def main(flags: Flags) -> None:
    own_process()
    from qanet_tf.reading.display import in_sentence, one_line
    from qanet_tf.reading.reader import Reader

    if flags.question is not None and is_blank(flags.question):
        raise UserError("the question is empty.")
    context = _context(flags)
    questions = [flags.question] if flags.question else _questions(_question_source(flags))
    reader = Reader.of(flags.reader)
    for question in questions:
        answers = reader.top_answers(question, context, flags.top_k)
        if flags.json:
            lines = [
                json.dumps([{"answer": a.text, "start": a.start, "end": a.end, "score": a.score} for a in answers])
            ]
        elif sys.stdout.isatty():
            lines = [in_sentence(answer, context, styled=not os.environ.get("NO_COLOR")) for answer in answers]
        else:
            lines = [one_line(answer.text).strip() for answer in answers]
            if not answers[0].text:
                logging.getLogger("qanet_tf").info("The text seems to hold no answer.")
        print(*lines, sep="\n", flush=True)


def _context(flags: Flags) -> str:
    how = "with either --context=TEXT or --context_file=FILE, or through a pipe"
    if flags.context is not None and flags.context_file is None:
        context = flags.context
    elif flags.context_file and flags.context is None:
        context = decode(flags.context_file, read_bytes(flags.context_file))
    elif flags.context_file or sys.stdin.isatty():
        raise UserError(f"give the text {how}.")
    else:
        name, data = Path("standard input"), sys.stdin.buffer.read(MAX_BYTES + 1)
        check_size(name, len(data))
        context = decode(name, data)
    if is_blank(context):
        raise UserError(f"the context is empty. Give it {how}.")
    return context


def _question_source(flags: Flags) -> BinaryIO:
    if flags.context is not None or flags.context_file:
        return sys.stdin.buffer
    try:  # the text has used up standard input
        return Path("/dev/tty").open("rb")
    except OSError:
        raise UserError("the text comes from a pipe and there is no terminal to ask at. Give --question.") from None


def _questions(source: BinaryIO) -> Iterator[str]:
    """Each line that is not blank, up to the end of the input or, at a terminal, to an empty line."""
    asked, at_terminal = False, source.isatty()
    while True:
        if at_terminal:
            print("question> ", end="", file=sys.stderr, flush=True)
        line = decode(Path("the question"), source.readline())
        if not is_blank(line):
            asked = True
            yield line
        elif at_terminal or not line:
            break
    if not (asked or at_terminal):
        raise UserError("no question was given. Pass --question, or one a line on standard input.")


if __name__ == "__main__":
    run_command(Flags, main)

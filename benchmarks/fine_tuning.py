"""usage: python benchmarks/fine_tuning.py --file=F --sizes=50,200 --dev_file=SQUAD1 --dev2_file=SQUAD2

Fine-tune the bundled reader as the README does, on that many questions of a file. Prints a table of what each run
gains on the file's other texts, what it keeps on SQuAD, and how fast it reads beside the bundled reader."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from quality import calibration_error, marks
from results import markdown

from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.reading.reader import Reader

HEADER = "questions", "seconds", "F1, its kind", "SQuAD 1.1", "2.0, `--abstain`", "calibration error", "reading speed"
TIMED_QUESTIONS, TIMED_ROUNDS = 300, 5


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    file: Path = setting(REQUIRED, "Questions of one kind, with answers.")
    sizes: tuple[int, ...] = setting((50, 200, 500), "How many of them each run gets.", low=1)
    dev_file: Path = setting(REQUIRED, "SQuAD 1.1 dev.")
    dev2_file: Path = setting(REQUIRED, "Questions of SQuAD 2.0 dev that the threshold was not fitted on.")


def split(examples: list[Example], size: int) -> tuple[list[Example], list[Example]]:
    """That many questions, text after text in random order; and those of the texts that are left."""
    texts = list(dict.fromkeys(example.context for example in examples))
    ranks = {text: rank for rank, text in enumerate(Random(0).sample(texts, len(texts)))}
    ordered = sorted(examples, key=lambda example: ranks[example.context])
    used = {example.context for example in ordered[:size]}
    return ordered[:size], [example for example in ordered if example.context not in used]


def fine_tuned(examples: list[Example], folder: Path) -> tuple[Reader, float]:
    """The new reader, and the seconds of the whole command."""
    rows = [
        {"question": e.question, "context": e.context, "answers": e.answers, "answer_start": e.answer_start}
        for e in examples
    ]
    (folder / "mine.json").write_text(json.dumps(rows), encoding="utf-8")
    flags = "--init_from=bundled", f"--train_file={folder / 'mine.json'}", f"--out_dir={folder / 'run'}"
    began = time.monotonic()
    subprocess.run([sys.executable, "-m", "qanet_tf", "train", *flags], stdout=subprocess.DEVNULL, check=True)
    seconds = time.monotonic() - began
    return Reader.load(folder / "run"), seconds


def scores(reader: Reader, own: list[Example], squad1: list[Example], squad2: list[Example]) -> list[str]:
    """Three F1s, and the calibration error on SQuAD 1.1."""
    readers = (reader, own), (reader, squad1), (reader.with_decoding(abstain=True), squad2)
    marked = [marks(examples, each.answer_many(examples)) for each, examples in readers]
    exact, _, chances = marked[1]
    return [*(f"{100 * f1.mean():.1f}" for _, f1, _ in marked), f"{calibration_error(chances, exact):.3f}"]


def speed_ratio(reader: Reader, base: Reader, examples: list[Example]) -> float:
    """The median over rounds that visit both."""

    def seconds(each: Reader) -> float:
        began = time.perf_counter()
        each.answer_many(examples[:TIMED_QUESTIONS])
        return time.perf_counter() - began

    return float(np.median([seconds(base) / seconds(reader) for _ in range(TIMED_ROUNDS)]))


def main(flags: Flags) -> None:
    train, rest = split(read_examples(flags.file, "spans", skip_bad=True), max(flags.sizes))
    if not rest:
        raise UserError(f"{flags.file} has no text left to score on. Choose smaller --sizes.")
    squad1, squad2 = (read_examples(path, "answers") for path in (flags.dev_file, flags.dev2_file))
    base = Reader.load()
    rows = [["none", "", *scores(base, rest, squad1, squad2), "1"]]
    for size in flags.sizes:
        with tempfile.TemporaryDirectory() as folder:
            tuned, seconds = fine_tuned(train[:size], Path(folder))
            speed = speed_ratio(tuned, base, squad1)
            rows.append([str(size), f"{seconds:.0f}", *scores(tuned, rest, squad1, squad2), f"{speed:.2f}"])
    print(f"Scored on {len(rest)} other questions of {flags.file.name}.\n{markdown(list(HEADER), rows)}")


if __name__ == "__main__":
    run_command(Flags, main)

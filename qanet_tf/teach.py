"""usage: qanet teach --train_files=F,F --teacher=MODEL [--questions=N [--text_files=PATH]] --output=lessons.npz

Make lessons for `qanet train --lessons`: the files' questions, and N model-written ones about the same
paragraphs or about other text, each with a teacher's probabilities for its answer."""

import logging
from dataclasses import dataclass
from pathlib import Path

from qanet_tf.config.backend import own_process
from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.storage.outputs import check_output


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    train_files: tuple[Path, ...] = setting(REQUIRED, "Files of questions with answers.")
    teacher: str = setting(REQUIRED, "A run folder, or a Hugging Face reader such as deepset/roberta-base-squad2.")
    output: Path = setting(REQUIRED, "The file to write.")
    lessons: Path | None = setting(
        None, "Earlier lessons to keep. The teacher takes only the questions that they lack."
    )
    skip_bad_examples: bool = setting(False, "Leave out questions whose answer is not in their paragraph.")
    questions: int = setting(0, "How many more questions to have written. Repeats are dropped.", low=0)
    text_files: tuple[Path, ...] = setting(
        (), "Documents, folders or JSON Lines of {title, context} to write them about, in place of those paragraphs."
    )
    writer: str = setting("google-t5/t5-small", "The Hugging Face text-to-text model that writes them.")
    writer_epochs: float = setting(2.0, "How long it is first tuned on the files' questions.", low=1e-6)
    seed: int = setting(0, "Seeds the writer.", low=0, high=2**31 - 1)


def main(flags: Flags) -> None:
    own_process()
    from qanet_tf.data.files import read_examples
    from qanet_tf.data.soft_labels import SoftLabels
    from qanet_tf.runs.folder import run_files
    from qanet_tf.teaching.teachers import load_teacher, teach
    from qanet_tf.teaching.texts import paragraphs_of
    from qanet_tf.teaching.writer import Writer

    if flags.text_files and not flags.questions:
        raise UserError("--text_files needs --questions=N: how many questions to write about them.")
    log, inputs = logging.getLogger("qanet_tf"), (*flags.train_files, *flags.text_files, flags.lessons)
    check_output(flags.output, *inputs, *run_files(Path(flags.teacher).expanduser()))
    examples = [e for path in flags.train_files for e in read_examples(path, "spans", flags.skip_bad_examples)]
    labelled = list({(e.question, e.context): e for e in examples}.values())
    paragraphs = paragraphs_of(flags.text_files) if flags.text_files else labelled
    earlier = SoftLabels.load(flags.lessons) if flags.lessons else None
    teacher = load_teacher(flags.teacher)
    written = {}
    if flags.questions:
        writer = Writer(flags.writer, flags.seed)
        writer.learn(labelled, flags.writer_epochs)
        written = writer.write(paragraphs, flags.questions)

    seen, passages = {(e.question, e.context) for e in earlier.examples} if earlier else set(), {}
    for example, part in (dict.fromkeys(labelled, slice(0, None)) | written).items():
        if (pair := (example.question, example.context)) not in seen:
            seen.add(pair)
            passages[example] = part
    if not passages:
        raise UserError(f"{flags.lessons} already has a lesson for each of these questions.")
    lessons = teach(teacher, passages)
    (earlier + lessons if earlier else lessons).save(flags.output)
    on_written = len(passages.keys() & written.keys())
    log.info("Wrote %d new lessons, %d of them on written questions, to %s", len(passages), on_written, flags.output)


if __name__ == "__main__":
    run_command(Flags, main)

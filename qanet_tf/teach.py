"""usage: qanet teach --train_files=F,F --teacher=MODEL [--questions=N] --output=lessons.npz

Make lessons for `qanet train --lessons`: the files' questions, and N model-written ones about the same
paragraphs, each with a teacher's probabilities for its answer."""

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
    train_files: tuple[str, ...] = setting(REQUIRED, "Files of questions with answers.")
    teacher: str = setting(REQUIRED, "A run folder, or a Hugging Face reader such as deepset/roberta-base-squad2.")
    output: Path = setting(REQUIRED, "The file to write.")
    lessons: Path | None = setting(
        None, "Earlier lessons to keep. The teacher takes only the questions that they lack."
    )
    skip_bad_examples: bool = setting(False, "Leave out questions whose answer is not in their paragraph.")
    questions: int = setting(0, "How many more questions to have written. Repeats are dropped.", low=0)
    writer: str = setting("google-t5/t5-small", "The Hugging Face text-to-text model that writes them.")
    writer_epochs: float = setting(2.0, "How long it is first tuned on the files' questions.", low=1e-6)
    seed: int = setting(0, "Seeds the writer.", low=0, high=2**31 - 1)


def main(flags: Flags) -> None:
    own_process()
    from qanet_tf.data.files import read_examples
    from qanet_tf.data.soft_labels import SoftLabels
    from qanet_tf.runs.folder import run_files
    from qanet_tf.teaching.teachers import load_teacher, teach
    from qanet_tf.teaching.writer import Writer

    log, paths = logging.getLogger("qanet_tf"), [Path(name).expanduser() for name in flags.train_files]
    check_output(flags.output, *paths, *filter(None, [flags.lessons]), *run_files(Path(flags.teacher).expanduser()))
    labelled = {
        (e.question, e.context): e for path in paths for e in read_examples(path, "spans", flags.skip_bad_examples)
    }
    earlier = SoftLabels.load(flags.lessons) if flags.lessons else None
    taught = {(e.question, e.context) for e in earlier.examples} if earlier else set()
    passages = {example: slice(0, None) for example in labelled.values()}
    teacher = load_teacher(flags.teacher)
    if flags.questions:
        writer, examples = Writer(flags.writer, flags.seed), list(passages)
        writer.learn(examples, flags.writer_epochs)
        written = writer.write(examples, flags.questions)
        passages |= {e: part for e, part in written.items() if (e.question, e.context) not in labelled}
        log.info("Wrote %d new questions.", len(passages) - len(labelled))
    if not (passages := {e: part for e, part in passages.items() if (e.question, e.context) not in taught}):
        raise UserError(f"{flags.lessons} already has a lesson for each of these questions.")
    lessons = teach(teacher, passages)
    (earlier + lessons if earlier else lessons).save(flags.output)
    log.info("Wrote %d new lessons to %s", len(passages), flags.output)


if __name__ == "__main__":
    run_command(Flags, main)

"""One question about one text, whatever file it came from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """`answers` is None where the file has no labels, and empty where the question has no answer.

    Where `answer_start` is set, `context[answer_start:]` starts with `answers[0]`.
    `article` is the title that the context came under, or empty.
    """

    id: str
    question: str
    context: str
    answers: tuple[str, ...] | None = None
    answer_start: int | None = None
    article: str = ""

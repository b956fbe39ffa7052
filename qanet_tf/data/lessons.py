"""Lessons: questions with a teacher's opinion of where their answers lie. `qanet teach` writes them."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.data.archive import DAMAGE, load_arrays, save_arrays
from qanet_tf.data.corpus import NO_SPAN, WHOLE, Corpus
from qanet_tf.data.examples import Example
from qanet_tf.data.tokens import Tokenizer

FORMAT = 1
CHOICES = 4  # likeliest starts, and as many ends, that are kept


@dataclass(frozen=True)
class Lessons:
    """Places count characters, so that the teacher and the student need not share a tokenizer.

    Given that there is an answer, it starts at places[e, 0, k] with probability shares[e, 0, k] / WHOLE, and ends
    before places[e, 1, k] likewise. There is none with probability nulls[e] / WHOLE.
    """

    examples: Sequence[Example]
    places: np.ndarray  # [E, 2, CHOICES]
    shares: np.ndarray  # [E, 2, CHOICES]
    nulls: np.ndarray  # [E]

    @classmethod
    def of(cls, examples: Sequence[Example], places: np.ndarray, chances: np.ndarray, nulls: np.ndarray) -> Self:
        """From probabilities. A labelled answer takes half of them from the teacher, and settles the null position."""
        places, chances, nulls = places.astype(np.int32), chances.copy(), nulls.copy()
        for index, example in enumerate(examples):
            if example.answers is not None:
                nulls[index] = not example.answers
            if example.answers and (start := example.answer_start) is not None:
                chances[index] /= 2
                for side, place in enumerate((start, start + len(example.answers[0]))):
                    slot = [*places[index, side, :-1], place].index(place)
                    chances[index, side, slot] = 0.5 + chances[index, side, slot] * (places[index, side, slot] == place)
                    places[index, side, slot] = place
        shares = np.rint(chances * WHOLE).astype(np.uint8)
        return cls(examples, places * (shares > 0), shares, np.rint(nulls * WHOLE).astype(np.uint8))

    def __add__(self, other: Self) -> Self:
        arrays = ((self.places, other.places), (self.shares, other.shares), (self.nulls, other.nulls))
        return type(self)([*self.examples, *other.examples], *map(np.concatenate, arrays))

    def corpus(self, more: Sequence[Example], left_out: set[str], tokenize: Tokenizer) -> Corpus:
        """To train on: the lessons whose contexts are not `left_out`, and the labelled questions that they lack."""
        kept = np.flatnonzero([example.context not in left_out for example in self.examples])
        examples = [self.examples[index] for index in kept.tolist()]
        taught = {(example.question, example.context) for example in examples}
        more = [example for example in more if (example.question, example.context) not in taught]
        nothing = np.zeros((len(more), 2, CHOICES))
        plain = self.of(more, nothing, nothing, np.zeros(len(more)))
        places = np.concatenate([self.places[kept], plain.places])
        shares = np.concatenate([self.shares[kept], np.where(plain.shares, WHOLE, 0).astype(np.uint8)])
        nulls = np.concatenate([self.nulls[kept], plain.nulls])

        corpus = Corpus.of([*examples, *more], tokenize)
        order = np.argsort(corpus.contexts[:, 0], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(corpus.contexts[order, 0])) + 1):
            starts, ends = corpus.offsets[slice(*corpus.contexts[rows[0]])].T
            tokens = ends.searchsorted(places[rows, 0], "right"), starts.searchsorted(places[rows, 1]) - 1
            places[rows] = np.clip(np.stack(tokens, axis=1), 0, len(starts) - 1)
        first, last = np.take_along_axis(places, shares.argmax(axis=2)[..., None], axis=2)[..., 0].T
        answers = np.where(nulls[:, None] > WHOLE // 2, NO_SPAN, np.column_stack([first, np.maximum(first, last)]))
        places *= shares > 0
        return dataclasses.replace(corpus, answers=answers, places=places, shares=shares, nulls=nulls)

    def save(self, path: Path) -> None:
        contexts: dict[str, int] = {}
        numbers = np.array([contexts.setdefault(e.context, len(contexts)) for e in self.examples], np.int32)
        text = json.dumps([FORMAT, list(contexts), [example.question for example in self.examples]]).encode()
        arrays = {"places": self.places, "shares": self.shares, "nulls": self.nulls}
        save_arrays(path, arrays | {"text": np.frombuffer(text, np.uint8), "contexts": numbers})

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            arrays = load_arrays(path)
            version, contexts, questions = json.loads(arrays.pop("text").tobytes())
            if version != FORMAT:
                raise ValueError("another release wrote it")
            rows = zip(questions, arrays.pop("contexts").tolist(), strict=True)
            return cls([Example("", question, contexts[at]) for question, at in rows], **arrays)
        except DAMAGE as error:
            raise UserError(f"{path} holds no usable lessons ({error}). Make them with `qanet teach`.") from error

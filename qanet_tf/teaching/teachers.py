"""Teachers: a run of our own, or a Hugging Face reader. Each gives the three arrays that `SoftLabels.of` takes."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from qanet_tf.data.soft_labels import CHOICES, Opinions, SoftLabels
from qanet_tf.data.windows import cover, owned
from qanet_tf.formats.examples import Example
from qanet_tf.reading.run_teacher import RunTeacher
from qanet_tf.runs.folder import RUN, RunFolder, run_path
from qanet_tf.teaching.pretrained import batch_tokens, for_inference, load_pretrained, padded

Teacher = Callable[[Sequence[Example]], Opinions]

WINDOW, QUESTION = 440, 64  # subwords; with the special ones, they fit BERT's 512
PART = 20_000  # questions that a teacher takes at one time


def load_teacher(name: str) -> Teacher:
    path = run_path(Path(name).expanduser())
    return RunTeacher(RunFolder.open(path)) if (path / RUN).exists() else PretrainedTeacher(name)


def teach(teacher: Teacher, passages: dict[Example, slice]) -> SoftLabels:
    """A lesson for each question, whose teacher reads only that passage of its context."""
    cut = [dataclasses.replace(example, context=example.context[part]) for example, part in passages.items()]
    parts = [teacher(cut[at : at + PART]) for at in tqdm(range(0, len(cut), PART), "Teaching", disable=None)]
    positions, chances, no_answer_probs = map(np.concatenate, zip(*parts, strict=True))
    positions += np.array([part.start for part in passages.values()])[:, None, None]
    return SoftLabels.of(list(passages), positions, chances, no_answer_probs)


class PretrainedTeacher:
    """A reader of BERT's kind, which points at its first token for no answer."""

    def __init__(self, name: str) -> None:
        model, self.tokenizer = load_pretrained(name, "AutoModelForQuestionAnswering")
        self.model = for_inference(model)
        # Each paragraph is tokenised once for all its questions, so the special tokens are taken from an example.
        pair = self.tokenizer("a", "b")
        ids, asked, read = pair["input_ids"], pair.sequence_ids().index(0), pair.sequence_ids().index(1)
        self.specials = ids[:asked], ids[asked + 1 : read], ids[read + 1 :]
        self.has_types = any(pair.get("token_type_ids", ()))

    def __call__(self, examples: Sequence[Example]) -> Opinions:
        numbers: dict[str, int] = {}
        context_of = np.array([numbers.setdefault(example.context, len(numbers)) for example in examples])
        encode = self.tokenizer.backend_tokenizer.encode_batch
        contexts = encode(list(numbers), add_special_tokens=False)
        ids, offsets = [np.array(each.ids, int) for each in contexts], [np.array(each.offsets) for each in contexts]
        before, between, after = self.specials
        questions = encode([example.question for example in examples], add_special_tokens=False)
        heads = [np.array(before + question.ids[:QUESTION] + between) for question in questions]

        lengths = np.array([len(each) for each in ids])
        windows = cover(lengths[context_of], WINDOW)
        example, start, length = windows.T
        shift = np.array([len(head) for head in heads])[example] - start  # from a context's subword to the row's
        ranges = owned(windows) + shift[:, None]
        order = np.argsort(-(shift + start + length), kind="stable")
        batches, results = [], []
        while len(order):
            chosen, order = np.split(order, [batch_tokens(self.model) // (shift + start + length)[order[0]]])
            rows = [
                np.concatenate([heads[e], ids[context_of[e]][first : first + size], after])
                for e, first, size in windows[chosen].tolist()
            ]
            batches.append(chosen)
            results.append(self._read(rows, (shift + start)[chosen], ranges[chosen]))
        back = np.argsort(np.concatenate(batches))
        odds, best, totals = (
            np.concatenate([part.cpu() for part in parts])[back] for parts in zip(*results, strict=True)
        )

        subwords = np.clip(best - shift[:, None, None], 0, lengths[context_of[example], None, None] - 1)
        subwords += (lengths.cumsum() - lengths)[context_of[example], None, None]
        characters = np.concatenate([each.reshape(-1, 2) for each in offsets])[subwords, [[0], [1]]]
        return _joined(example, len(examples), characters, odds, totals)

    def _read(self, rows: list[np.ndarray], context_starts: np.ndarray, ranges: np.ndarray) -> tuple[object, ...]:
        """Within each row's range, against no answer: the best log-odds, their positions, and the log of the total."""
        import torch

        def on_device(array: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(array).to(self.model.device, non_blocking=True)

        ids = on_device(padded(rows, self.tokenizer.pad_token_id))
        positions = torch.arange(ids.shape[1], device=ids.device)
        sizes, middle, low, high = on_device(np.array([[*map(len, rows)], context_starts, *ranges.T]))[..., None]
        types = {"token_type_ids": (positions >= middle).long()} if self.has_types else {}
        output = self.model(input_ids=ids, attention_mask=(positions < sizes).long(), **types)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1).float()  # [B, 2, T]
        odds = (logits - logits[..., :1]).masked_fill(((positions < low) | (positions >= high))[:, None], -torch.inf)
        return *odds.topk(CHOICES), odds.logsumexp(dim=2)


def _joined(example: np.ndarray, count: int, positions: np.ndarray, odds: np.ndarray, totals: np.ndarray) -> Opinions:
    """Each example's opinion, from those of its windows."""
    total = np.full((count, 2), -np.inf)
    np.logaddexp.at(total, example, totals)
    chances = np.exp(odds - total[example, :, None])
    best_positions, best_chances = np.zeros((2, count, 2, CHOICES))
    owner = np.repeat(example, CHOICES)
    rank = np.arange(len(owner)) - owner.searchsorted(owner)
    for side in range(2):
        order = np.lexsort((-chances[:, side].ravel(), owner))[rank < CHOICES]
        at = owner[order], side, rank[rank < CHOICES]
        best_positions[at], best_chances[at] = positions[:, side].ravel()[order], chances[:, side].ravel()[order]
    return best_positions, best_chances, np.exp(-np.logaddexp(0, total)).mean(axis=1)

"""Making an ensemble's run folder from those of its members."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import Decoding
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.files import read_examples
from qanet_tf.reading.calibration import dev_summary, score_on_dev
from qanet_tf.reading.loading import load_run
from qanet_tf.runs.folder import MEMBERS, SUMMARY, EnsembleCard, ModelCard, RunFolder
from qanet_tf.storage.outputs import atomic, check_new_folder, write_json
from qanet_tf.text.tokens import Tokenizer


def combine(paths: Sequence[Path], method: str, out_dir: Path, dev_file: Path | None, seed: int) -> dict[str, Any]:
    """Write the ensemble, with a copy of each member, and return its summary."""
    members = [RunFolder.open(path) for path in paths]
    _check(members, method, out_dir)
    summaries = [member.summary() for member in members]
    dev = read_examples(dev_file, "answers") if dev_file else []
    f1s = [summary["dev_f1"] for summary in summaries]
    weights = (np.array(f1s) / sum(f1s)).tolist() if None not in f1s and any(f1s) else [1 / len(f1s)] * len(f1s)

    with atomic(out_dir) as partial:
        for index, member in enumerate(members):
            member.copy_to(partial / MEMBERS / str(index))
        card = EnsembleCard(method=method, weights=weights, seed=seed)
        decoding = _decoding([member.decoding for member in members], method, weights)
        folder = RunFolder(path=partial, language=members[0].language, decoding=decoding, card=card)
        scores: dict[str, float] = {}
        if dev:
            decoding, scores = score_on_dev(load_run(folder), Corpus.of(dev, Tokenizer(folder.language)))
        dataclasses.replace(folder, decoding=decoding).write()
        summary = {key: sum(each[key] for each in summaries) for key in ("parameters", "steps")} | dev_summary(scores)
        write_json(partial / SUMMARY, summary, indent=2)
    return summary


def _check(members: Sequence[RunFolder], method: str, out_dir: Path) -> None:
    check_new_folder(out_dir)
    if len(members) < 2:
        raise UserError("--models names one run, and an ensemble needs two or more, with commas between them.")
    first = members[0]
    if method == "conditional" and len(members) != 2:
        raise UserError("--method=conditional takes two runs: one that decides whether to answer, then one that picks.")
    if method == "conditional" and not first.decoding.abstain:
        raise UserError(f"{first.path} cannot decide whether to answer: it was trained with no unanswerable questions.")
    for member in members:
        if member.language != first.language:
            languages = f"{first.path} reads --language={first.language} and {member.path} {member.language}"
            raise UserError(f"{languages}, so their tokens do not line up. Combine runs of one language.")
        if out_dir.resolve().is_relative_to(member.path.resolve()):
            raise UserError(f"--out_dir={out_dir} lies inside the run {member.path}. Choose a folder outside it.")
        if isinstance(member.card, ModelCard):
            _ = member.parts  # a damaged one is refused before it is copied
        elif method == "average" and member.card.method != "average":
            raise UserError(f"{member.path} is a {member.card.method} ensemble, and has no probabilities to average.")


def _decoding(members: Sequence[Decoding], method: str, weights: Sequence[float]) -> Decoding:
    deciders = [member.threshold for member in members if member.abstain]
    decoding = Decoding(abstain=bool(deciders), max_answer_tokens=max(member.max_answer_tokens for member in members))
    if method == "average":
        length, one_word = np.average([(m.length_penalty, m.one_word_penalty) for m in members], 0, weights).tolist()
        threshold = float(np.mean(deciders or [0.5]))
        return dataclasses.replace(decoding, threshold=threshold, length_penalty=length, one_word_penalty=one_word)
    return dataclasses.replace(decoding, threshold=deciders[0] if method == "conditional" else 0.5)

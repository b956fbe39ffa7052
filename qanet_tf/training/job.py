"""A training command from start to end: whose folder it is, its data, and its summary."""

import contextlib
import dataclasses
import json
import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import MAX_ANSWER_TOKENS, DataSettings, Decoding, JobSettings, TrainSettings
from qanet_tf.data.corpus import NO_SPAN
from qanet_tf.data.prepared import Prepared, Sources
from qanet_tf.runs.folder import CHECKPOINT, RUN, SUMMARY, WEIGHTS, WORDS, ModelCard, RunFolder, is_finished
from qanet_tf.storage.archive import checksum
from qanet_tf.storage.cache import digest
from qanet_tf.storage.outputs import PARTIAL, atomic, remove, write_json
from qanet_tf.training import fine_tuning
from qanet_tf.training.monitor import LOGS
from qanet_tf.training.schedule import TooFewSteps

log = logging.getLogger(__name__)

LOCK = ".lock"
COVERED_ANSWERS = 0.999  # the rest would slow every search, for labels that are mostly slips


def train(job: JobSettings, started: float) -> dict[str, Any]:
    """Train, or resume, the run in job.out_dir, and return its summary. `started` is when the command began."""
    chief = job.device.strategy != "multi_worker" or _is_chief()
    base = RunFolder.open(job.init_from) if job.init_from else None
    if base:
        _ = base.parts  # a damaged one is refused before any long work
    with _claimed(job.out_dir) if chief else contextlib.nullcontext():
        identity, load_data, download_seconds = _find_data(job, base)
        started += download_seconds
        if identity["dev_file"] == identity["train_file"]:
            log.warning("warning: the dev file is the training file, so its scores show the fit and not the skill.")
        recipe = identity | dataclasses.asdict(job.train) | {"init_from": base and digest(base.path / WEIGHTS)}
        folder = _same_run(job, recipe) if (job.out_dir / RUN).exists() else None
        if folder and is_finished(job.out_dir):
            log.info("%s has already finished.", job.out_dir)
            return folder.summary()

        data = load_data()
        unanswerable = data.answers[:, 0] == NO_SPAN
        if unanswerable.all():
            raise UserError("no question of the training file has an answer, so there is nothing to learn.")
        tuned_from = base if job.train.fine_tune else None
        if not len(data.dev) and not tuned_from:
            log.info("With no --dev_file, the run is not scored and keeps its last weights.")
        has_null = bool((unanswerable.any() or job.train.foreign_share) and job.train.unanswerable_weight)
        has_null |= bool(tuned_from and tuned_from.model_card().has_null)
        from qanet_tf.training.fit import Training

        training = Training(job, data, base, has_null=has_null)
        if not folder:
            card = ModelCard(settings=job.model, has_null=has_null, words=0, training=recipe)
            folder = RunFolder(
                path=job.out_dir,
                language=str(identity["language"]),
                decoding=_decoding(job, data, tuned_from.decoding if tuned_from else Decoding(), has_null=has_null),
                card=card,
                confidence=tuned_from.confidence if tuned_from else None,
            )
        if not chief:
            return training.fit(folder, started, chief=False)
        try:
            summary = training.fit(_with_words(folder, data), started, chief=True)
        except TooFewSteps:  # so that nothing loads it as a reader, and the next try may use the folder
            for name in (RUN, WEIGHTS, WORDS, CHECKPOINT, LOGS):
                remove(job.out_dir / name)
            raise
        write_json(job.out_dir / SUMMARY, summary, indent=2)
        remove(job.out_dir / CHECKPOINT)
        return summary


def _decoding(job: JobSettings, data: Prepared, start: Decoding, *, has_null: bool) -> Decoding:
    """`start`, able to give answers as long as the training file's, and abstaining if that has unanswerable ones."""
    first, last = data.answers.T
    lengths = (last - first + 1)[first != NO_SPAN]
    longest = min(int(np.quantile(lengths, COVERED_ANSWERS, method="higher")), job.model.window, MAX_ANSWER_TOKENS)
    abstain = start.abstain or (has_null and bool((first == NO_SPAN).any()))
    return dataclasses.replace(
        start,
        abstain=abstain if job.train.abstain is None else job.train.abstain,
        max_answer_tokens=max(longest, start.max_answer_tokens),
    )


def _find_data(job: JobSettings, base: RunFolder | None) -> tuple[dict[str, object], Callable[[], Prepared], float]:
    """What identifies the data; a function that gives it, which a finished run skips; the seconds of downloading."""
    if not job.prepared:
        sources = Sources.find(job.data, base.path / WORDS if base else None)
        if base and job.train.fine_tune:
            return sources.identity, lambda: fine_tuning.prepare(sources, base), sources.download_seconds
        return sources.identity, lambda: Prepared.cached(sources), sources.download_seconds
    if dataclasses.replace(job.data, language=DataSettings.language) != DataSettings():
        raise UserError("--prepared already holds the data and the vectors. Leave out the other data flags.")
    data = Prepared.load(job.prepared)
    return data.identity, lambda: data, 0.0


def _with_words(folder: RunFolder, data: Prepared) -> RunFolder:
    """Write run.json first, which marks the folder as this run's, and then the word table, unless it is intact."""
    folder.write()
    if checksum(words := folder.path / WORDS) != folder.model_card().words or not words.exists():
        remove(words)
        with atomic(words) as partial:
            data.table.save(partial)
    folder = dataclasses.replace(folder, card=dataclasses.replace(folder.model_card(), words=checksum(words)))
    folder.write()
    return folder


def _same_run(job: JobSettings, recipe: dict[str, Any]) -> RunFolder:
    folder = RunFolder.open(job.out_dir)
    cause = "it is an ensemble"
    if isinstance(folder.card, ModelCard):
        unstated = dataclasses.asdict(TrainSettings()) | {
            "lessons": None,
            "restyle": 0.0,
        }  # flags that are newer than the run
        theirs = unstated | folder.card.training | dataclasses.asdict(folder.card.settings)
        ours = recipe | dataclasses.asdict(job.model)
        if not (changed := [name for name in theirs if name in ours and theirs[name] != ours[name]]):
            return folder
        cause = f"it was started with another --{', --'.join(changed[:4])}"
    raise UserError(f"{job.out_dir} holds a different run: {cause}. Choose another --out_dir, or remove it.")


@contextlib.contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system lets go of it if this process is killed."""
    is_new = not path.exists()
    if not is_new and not (path / RUN).exists() and (not path.is_dir() or any(path.glob("[!.]*"))):
        raise UserError(f"--out_dir={path} exists and is not a run folder. Choose a new or an empty one.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(path / LOCK, blocking=False):
            for leftover in path.glob(f"{PARTIAL}*"):
                remove(leftover)
            try:
                yield
            finally:
                if is_new and not (path / RUN).exists():
                    with contextlib.suppress(OSError):
                        remove(path / LOCK)
                        path.rmdir()
    except filelock.Timeout:
        raise UserError(f"another `qanet train` is using {path}. Wait for it, or choose another --out_dir.") from None


def _is_chief() -> bool:
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        leaders = "chief" if "chief" in config["cluster"] else "worker"
        return (config["task"]["type"], config["task"]["index"]) == (leaders, 0)
    except (ValueError, LookupError, TypeError):
        raise UserError('--strategy=multi_worker needs TF_CONFIG={"cluster": {...}, "task": {...}}.') from None

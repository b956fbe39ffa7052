"""A stand-in for `transformers.pipeline("question-answering")`, which Hugging Face removed in transformers 5.3."""

import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import GeneratorType
from typing import Any, TypedDict

from qanet_tf.config.errors import UserError
from qanet_tf.config.settings import MAX_ANSWER_TOKENS
from qanet_tf.reading.pairs import Pair, as_pair, as_pairs
from qanet_tf.reading.reader import Reader
from qanet_tf.runs.folder import RUN, run_path

TASK = "question-answering"
OPTIONS = ("top_k", "max_answer_len", "handle_impossible_answer", "batch_size")
# Keywords that set up a transformer, its tokenizer or its download, and the other columns of a row of SQuAD.
IGNORED = frozenset(
    (
        *("align_to_words", "doc_stride", "max_question_len", "max_seq_len", "padding", "truncation", "num_workers"),
        *("config", "tokenizer", "feature_extractor", "image_processor", "processor", "use_fast", "pipeline_class"),
        *("device", "device_map", "dtype", "torch_dtype", "framework", "model_kwargs", "binary_output"),
        *("revision", "token", "use_auth_token", "trust_remote_code", "cache_dir", "local_files_only"),
        *("id", "title", "answers"),
    )
)


class Result(TypedDict):
    score: float
    start: int
    end: int
    answer: str


def pipeline(
    task: str | None = None, model: str | os.PathLike[str] | Reader | None = None, **options: Any
) -> "QuestionAnsweringPipeline":
    """`model` is a run folder or a Reader, and by default the bundled reader. `options` are defaults for each call."""
    if task not in (TASK, None):
        raise UserError(
            f'qanet-tf has the task "{TASK}" only, and not "{task}". Import that pipeline from transformers.'
        )
    return QuestionAnsweringPipeline(_reader(model), _options(options))


class QuestionAnsweringPipeline:
    task = TASK

    def __init__(self, reader: Reader, defaults: Mapping[str, Any]) -> None:
        self.reader, self._defaults = reader, defaults

    def __call__(self, *inputs: Any, question: Any = None, context: Any = None, **options: Any) -> Any:
        """One question gives a result, several a list of results, and a generator an iterator over them.

        A result is {"score", "start", "end", "answer"} or, where `top_k` is above 1, a list of those.
        """
        inputs += tuple(options.pop(name) for name in ("X", "data") if name in options)
        chosen = {**self._defaults, **_options(options)}
        given = _one_input(inputs, question, context)
        # A PyTorch data set can be indexed, and has no __iter__.
        if isinstance(given, GeneratorType) or not (isinstance(given, Iterable) or hasattr(given, "columns")):
            return self._stream(map(as_pair, given), chosen)
        results = self._results(as_pairs(given), **chosen)
        return results[0] if len(results) == 1 else results

    predict = transform = __call__

    @staticmethod
    def create_sample(question: str | list[str], context: str | list[str]) -> Any:
        samples = [{"question": q, "context": c} for q, c in as_pairs({"question": question, "context": context})]
        return samples[0] if isinstance(question, str) else samples

    def _stream(self, pairs: Iterator[Pair], options: Mapping[str, Any]) -> Iterator[Result | list[Result]]:
        """It reads no further ahead than `batch_size`, since the next question may wait for this answer."""
        while batch := list(itertools.islice(pairs, options.get("batch_size", 1))):
            yield from self._results(batch, **options)

    def _results(
        self,
        pairs: list[Pair],
        top_k: int = 1,
        max_answer_len: int | None = None,
        handle_impossible_answer: bool = False,
        batch_size: int | None = None,
    ) -> list[Result | list[Result]]:
        if not all(question and context for question, context in pairs):
            raise UserError("a question and its context cannot be empty.")
        longest = max_answer_len and min(max_answer_len, MAX_ANSWER_TOKENS)
        reader = self.reader.with_decoding(abstain=bool(handle_impossible_answer), max_answer_tokens=longest)
        ranked = (
            [Result(score=each.score, start=each.start, end=each.end, answer=each.text) for each in answers]
            for answers in reader.top_answers_many(pairs, top_k, batch_size)
        )
        return [results if top_k > 1 else results[0] for results in ranked]


def _reader(model: Any) -> Reader:
    if isinstance(model, Reader):
        return model
    is_path = isinstance(model, str | os.PathLike)
    if model is None or (is_path and (run_path(Path(model).expanduser()) / RUN).is_file()):
        return Reader.load(model)
    raise UserError(
        f"model={model if is_path else type(model).__name__} is not a run folder, and qanet-tf does not load Hugging "
        "Face models. Leave `model` out to use the bundled reader, or pass a folder that `qanet train` wrote."
    )


def _options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that mean something here. transformers passes over any keyword that it does not know."""
    for name in sorted(given.keys() - IGNORED - {*OPTIONS, "topk"}):
        warnings.warn(f"the pipeline ignores {name}=. It takes {', '.join(OPTIONS)}.", stacklevel=3)
    named = {"top_k": given.get("topk"), **given}
    options = {name: named[name] for name in OPTIONS if named.get(name) is not None}
    for name in ("top_k", "max_answer_len", "batch_size"):
        if options.get(name, 1) < 1:
            raise UserError(f"{name}={options[name]}: it must be at least 1.")
    return options


def _one_input(inputs: tuple[Any, ...], question: Any, context: Any) -> Any:
    """The arguments of a call as one collection of questions. By position, a question comes before its context."""
    positional = list(inputs)
    if question is None and positional and isinstance(positional[0], str):
        question = positional.pop(0)
        context = positional.pop(0) if positional and context is None else context
    if question is not None and context is not None and not positional:
        return {"question": question, "context": context}
    if question is None and context is None and positional:
        if len(positional) == 1 and not hasattr(positional[0], "question_text"):
            return positional[0]
        if not any(isinstance(each, list | tuple) for each in positional):  # two lists could be pairs, or columns
            return positional
    raise UserError('give a question and a context: as keywords, by position, or as {"question": …, "context": …}.')

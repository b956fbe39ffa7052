"""usage: python benchmarks/search.py --dev_file=dev-v1.1.json --filler_file=train-v1.1.json [--check_files=A,B]

Measure search with the dev file's articles as one folder, and no paragraph given. The ranking's weights are fitted on
the questions of every other article, and the figures come from the questions of the rest. Prints one JSON object,
whose "weights" belong in qanet_tf/reading/ranking.py."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from quality import calibration_error, marks
from scipy.optimize import minimize
from scipy.special import softmax
from spacy.lang.en.stop_words import STOP_WORDS

from qanet_tf.config.command import run_command
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, setting
from qanet_tf.config.settings import ReaderSettings
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.reading import ranking
from qanet_tf.reading.documents import Documents
from qanet_tf.reading.reader import Reader
from qanet_tf.reading.search import read_shortlist, search
from qanet_tf.reading.shortlist import SHORTLIST
from qanet_tf.scoring.metrics import exact_and_f1
from qanet_tf.text.sentences import SENTENCE_BREAK

LONG_QUESTION = 9  # words; shorter ones often make sense only beside their paragraph
FILLER_FILES = 1000


@dataclass(frozen=True, kw_only=True)
class Flags(Settings):
    dev_file: Path = setting(REQUIRED, "Questions with answers, under the titles of their articles.")
    filler_file: Path = setting(REQUIRED, "Other questions, whose paragraphs' sentences fill the large folder.")
    check_files: tuple[Path, ...] = setting((), "Questions of other kinds, each file a folder. Never fitted on.")
    questions: int = setting(1500, "How many to ask of the folder. Each other trial has a fifth as many.", low=5)
    large_words: int = setting(10_000_000, "The size of the large folder.", low=1)
    fit: bool = setting(True, "Fit the weights, and measure with them. Otherwise measure with ranking.WEIGHTS.")
    reader: ReaderSettings


class Ask(NamedTuple):
    question: str
    documents: Documents
    example: Example


def articles_of(examples: Iterable[Example]) -> dict[str, list[str]]:
    articles: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        articles[example.article][example.context] = None
    return {title: list(paragraphs) for title, paragraphs in articles.items()}


def untitled(articles: Iterable[Sequence[str]]) -> dict[str, Sequence[str]]:
    return {f"article{number}": paragraphs for number, paragraphs in enumerate(articles)}


def load_folder(articles: Mapping[str, Sequence[str]]) -> tuple[Documents, dict[str, float]]:
    """A text file for each article, named by its title. Also the speed of loading."""
    with tempfile.TemporaryDirectory() as folder:
        words = 0
        for title, paragraphs in articles.items():
            text = "\n\n".join(paragraphs)
            words += len(text.split())
            Path(folder, f"{title.replace('/', '_')}.txt").write_text(text, encoding="utf-8")
        wall, cpu = time.perf_counter(), time.process_time()
        documents = Documents.load(folder)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return documents, {"words": words, "words_a_second": words // wall, "words_a_cpu_second": words // cpu}


def filler(path: Path, words: int, random: Random) -> list[list[str]]:
    """Articles of about that many words in all. Each paragraph is new, from five sentences of one real article."""
    articles = articles_of(read_examples(path, "questions")).values()
    sentences = [[each for text in paragraphs for each in SENTENCE_BREAK.split(text)] for paragraphs in articles]
    files: list[list[str]] = [[] for _ in range(FILLER_FILES)]
    while words > 0:
        paragraph = " ".join(random.choices(random.choice(sentences), k=5))
        random.choice(files).append(paragraph)
        words -= paragraph.count(" ") + 1
    return files


def keywords(question: str) -> str:
    return " ".join(word for word in question.lower().rstrip("? ").split() if word not in STOP_WORDS) or question


def trials(
    examples: list[Example], others: list[Example], folder: Documents, count: int, random: Random
) -> dict[str, list[Ask]]:
    """The ways in which `examples` are asked. `others` are from other articles."""
    articles, elsewhere = articles_of(examples), load_folder(articles_of(others))[0]

    def some(size: int = count // 5) -> list[Example]:
        return random.sample(examples, min(size, len(examples)))

    def few_passages(example: Example) -> Documents:
        rivals = articles[example.article] if random.random() < 0.5 else [random.choice(others).context]
        texts = [example.context, *random.choices(rivals, k=random.randint(1, 2))]
        return Documents(random.sample(texts, len(texts)))

    return {
        "folder": [Ask(e.question, folder, e) for e in some(count)],
        "keywords": [Ask(keywords(e.question), folder, e) for e in some()],
        "two_or_three_passages": [Ask(e.question, few_passages(e), e) for e in some()],
        "answer_not_in_folder": [Ask(e.question, elsewhere, e) for e in some()],
    }


def fit_weights(reader: Reader, asks: Sequence[Ask]) -> ranking.Weights:
    """By maximum likelihood: the ranking for the F1 of the answer that wins, the calibration for its exact match."""
    read = [(read_shortlist(reader, ask.question, ask.documents, 1), ask.example.answers or ()) for ask in asks]
    read = [(contest, golds) for contest, golds in read if contest.matches]
    shape = len(read), SHORTLIST
    features, grades, mask = np.zeros((*shape, len(ranking.WEIGHTS.ranking))), np.zeros((*shape, 2)), np.zeros(shape)
    for row, (contest, golds) in enumerate(read):
        filled = row, slice(len(contest.matches))
        features[filled], mask[filled] = ranking.ranking_features(contest), 1
        grades[filled] = [exact_and_f1(best.text, golds) for (best,) in contest.answers]
    exact, f1 = grades.transpose(2, 0, 1)

    def ranking_loss(weights: np.ndarray) -> float:
        expected_f1 = (softmax(np.where(mask, features @ weights, -np.inf), axis=1) * f1).sum(axis=1)
        return -np.log(expected_f1[f1.any(axis=1)] + 1e-12).sum()

    ranking_weights = _minimum(ranking_loss, len(ranking.WEIGHTS.ranking))
    probs = [ranking.passage_probs(contest, ranking_weights) for contest, _ in read]
    winners = np.array([ranking.calibration_features(c, p) for (c, _), p in zip(read, probs, strict=True)])
    signs = 2 * exact[np.arange(len(read)), [each.argmax() for each in probs]] - 1

    def calibration_loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signs * (winners @ weights)).sum()

    return ranking.Weights(ranking_weights, _minimum(calibration_loss, winners.shape[1]))


def _minimum(loss: Callable[[np.ndarray], float], size: int) -> list[float]:
    """With a small pull towards 0."""
    return minimize(lambda w: loss(w) + w @ w / 2, np.zeros(size), method="L-BFGS-B").x.round(3).tolist()


def measure(reader: Reader, asks: Sequence[Ask], weights: ranking.Weights) -> dict[str, float]:
    """Shares are in percent, and times are for the default of five hits."""
    rows, runners_up = [], []
    for question, documents, example in asks:
        wall, cpu = time.perf_counter(), time.process_time()
        hits = search(reader, question, documents, 5, weights)
        times = time.perf_counter() - wall, time.process_time() - cpu
        graded = [exact_and_f1(hit.text, example.answers or ()) for hit in hits] or [(0.0, 0.0)]
        rows.append((*graded[0], max(graded)[0], hits[0].score if hits else 0, bool(hits), *times))
        runners_up += [(hit.score, right) for hit, (right, _) in zip(hits[1:], graded[1:], strict=True)]
    exact, f1, among_five, scores, answered, walls, cpus = np.array(rows).T
    answers = reader.answer_many((ask.question, ask.example.context) for ask in asks)
    given_exact, given, given_scores = marks([ask.example for ask in asks], answers)
    is_long = np.array([len(ask.example.question.split()) >= LONG_QUESTION for ask in asks])
    shares = {
        "f1": f1.mean(),
        "f1_right_paragraph": given.mean(),
        "long_questions_f1": f1[is_long].sum() / max(is_long.sum(), 1),
        "long_questions_f1_right_paragraph": given[is_long].sum() / max(is_long.sum(), 1),
        "exact": exact.mean(),
        "exact_among_five": among_five.mean(),
        "mean_score": scores.mean(),
        "calibration_error": calibration_error(scores, exact),
        "calibration_error_right_paragraph": calibration_error(given_scores, given_exact),
        "calibration_error_runners_up": calibration_error(*np.reshape(runners_up, (-1, 2)).T),
        "no_hit": 1 - answered.mean(),
    }
    seconds = {"ms": walls.mean(), "ms_95th_percentile": np.percentile(walls, 95), "cpu_ms": cpus.mean()}
    figures = {name: 100 * share for name, share in shares.items()} | {name: 1000 * s for name, s in seconds.items()}
    return {"questions": len(asks)} | {name: round(float(value), 1) for name, value in figures.items()}


def main(flags: Flags) -> None:
    examples, random = [e for e in read_examples(flags.dev_file, "answers") if e.answers], Random(0)
    articles = articles_of(examples)
    if len(articles) < 2:
        raise UserError(f"{flags.dev_file} needs the titles of two articles or more.")
    fitting_titles = set(list(articles)[::2])
    fitting, held_out = ([e for e in examples if (e.article in fitting_titles) == side] for side in (True, False))
    reader, weights = Reader.of(flags.reader), ranking.WEIGHTS
    reader.search("Is it warm?", ["It is warm."])
    folder, loading = load_folder(articles)
    asked = trials(held_out, fitting, folder, flags.questions, random)

    more_articles = filler(flags.filler_file, flags.large_words - int(loading["words"]), random)
    large, large_loading = load_folder(articles | untitled(more_articles))
    asked["large_folder"] = [ask._replace(documents=large) for ask in asked["folder"][: flags.questions // 5]]
    for path in flags.check_files:
        others = [e for e in read_examples(path, "answers") if e.answers]
        documents = load_folder(untitled([text] for text in dict.fromkeys(e.context for e in others)))[0]
        some = random.sample(others, min(flags.questions // 5, len(others)))
        asked[path.name] = [Ask(e.question, documents, e) for e in some]

    fitted_on = trials(fitting, held_out, folder, flags.questions, random)
    asked["folder_fitting_half"] = fitted_on["folder"]  # articles differ by more than a dozen weights can overfit
    if flags.fit:
        weights = fit_weights(reader, [ask for asks in fitted_on.values() for ask in asks])
    results = {name: measure(reader, asks, weights) for name, asks in asked.items()}
    print(json.dumps({"weights": weights._asdict(), "loading": [loading, large_loading]} | results, indent=2))


if __name__ == "__main__":
    run_command(Flags, main)

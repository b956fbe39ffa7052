"""Write a small sample in the SQuAD layout: python demo/make_sample.py OUT_DIR

The templates are model-written, and every person, town and ship is invented. A paragraph tells of two people who
did the same kinds of thing, so a reader has to match the person as well as the question. No name occurs in two
paragraphs, so remembering the training set does not help on the dev set.
"""

import argparse
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

TRAIN_PARAGRAPHS, DEV_PARAGRAPHS, QUESTIONS_EACH = 400, 60, 5


class Fact(NamedTuple):
    """Ways to state a fact, and ways to ask for each of its slots."""

    sentences: list[str]
    questions: dict[str, list[str]]


FACTS = [
    Fact(
        [
            "{person} was born in {town} in {year}.",
            "In {year}, {person} was born in the village of {town}.",
            "{town} is where {person} was born, in {year}.",
        ],
        {
            "town": ["Where was {person} born?", "In which place was {person} born?"],
            "year": ["When was {person} born?", "In what year was {person} born?"],
        },
    ),
    Fact(
        [
            "{person} sailed to {town} aboard the {ship}.",
            "A ship called the {ship} carried {person} to {town}.",
            "Aboard the {ship}, {person} sailed as far as {town}.",
        ],
        {
            "town": ["Where did {person} sail?", "To which port did {person} sail?"],
            "ship": ["Which ship carried {person}?", "Aboard what ship did {person} sail?"],
        },
    ),
    Fact(
        [
            "{person} married {other} in the spring of {year}.",
            "In {year}, {person} was married to {other}.",
            "The wedding of {person} and {other} was in {year}.",
        ],
        {
            "other": ["Whom did {person} marry?", "Who was married to {person}?"],
            "year": ["When did {person} marry?", "In what year was the wedding of {person}?"],
        },
    ),
    Fact(
        [
            "{person} worked as a {trade} for {number} years.",
            "For {number} years, {person} earned a living as a {trade}.",
            "{person} spent {number} years at work as a {trade}.",
        ],
        {
            "trade": ["What did {person} work as?", "How did {person} earn a living?"],
            "number": ["For how many years did {person} work?", "How many years did {person} spend at work?"],
        },
    ),
    Fact(
        [
            "{person} built a {building} near {town} in {year}.",
            "In {year}, a {building} was built at {town} by {person}.",
            "The {building} that {person} built in {year} stands in {town}.",
        ],
        {
            "building": ["What did {person} build?", "What was built by {person}?"],
            "town": ["Where did {person} build?", "Where is the building by {person}?"],
            "year": ["When did {person} build?", "In what year did {person} put up a building?"],
        },
    ),
    Fact(
        [
            "{person} studied {subject} under {other}.",
            "It was {other} who taught {subject} to {person}.",
            "As a pupil of {other}, {person} learned {subject}.",
        ],
        {
            "subject": ["What did {person} study?", "Which subject did {person} learn?"],
            "other": ["Who taught {person}?", "Under whom did {person} study?"],
        },
    ),
]
CHOICES = {
    "year": [str(year) for year in range(1700, 1900)],
    "number": ["three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve", "fifteen", "twenty"],
    "trade": ["baker", "printer", "weaver", "surveyor", "glazier", "harbour pilot", "clock maker", "wool merchant"],
    "building": ["lighthouse", "school", "chapel", "granary", "theatre", "stone bridge", "paper mill", "bell tower"],
    "subject": ["botany", "law", "music", "medicine", "geometry", "astronomy", "map making", "natural history"],
}
SYLLABLES = [
    ["B", "Br", "C", "D", "Dr", "F", "G", "Gr", "H", "J", "K", "L", "M", "N", "P", "R", "S", "St", "T", "V", "W", "Z"],
    ["a", "e", "i", "o", "u"],
    ["l", "ld", "lm", "lv", "m", "nd", "nt", "r", "rn", "rv", "sk", "th"],
    ["a", "ack", "an", "ard", "ay", "eby", "el", "en", "eth", "ia", "ick", "in", "is", "o", "ock", "on", "ora", "um"],
]


def make_sample(paragraphs: int, seed: int, unanswerable: bool = False) -> dict[str, Any]:
    """One paragraph an article. `unanswerable` adds to each two questions about facts that it leaves out."""
    rng = random.Random(seed)
    pool = sorted({"".join(parts) for parts in itertools.product(*SYLLABLES)})
    names = itertools.cycle(rng.sample(pool, len(pool)))
    articles = [_article(f"{seed}-{number}", rng, names, unanswerable) for number in range(paragraphs)]
    return {"version": "v2.0" if unanswerable else "1.1", "data": articles}


def _article(key: str, rng: random.Random, names: Iterator[str], unanswerable: bool) -> dict[str, Any]:
    first, second = _invent("other", names), _invent("other", names)
    # Two kinds of fact are told of both people, and one more of each alone.
    a, b, c, d, e, _ = rng.sample(FACTS, len(FACTS))
    told = [(first, a), (second, a), (first, b), (second, b), (first, c), (second, d)]
    untold = [(first, d), (second, c), (first, e), (second, e)]
    unused = {slot: rng.sample(values, len(told)) for slot, values in CHOICES.items()}

    context, askable = "", []
    for person, fact in rng.sample(told, len(told)):
        values = {slot: unused[slot].pop() if slot in unused else _invent(slot, names) for slot in fact.questions}
        sentence = rng.choice(fact.sentences)
        for slot, questions in fact.questions.items():
            before = sentence.partition(f"{{{slot}}}")[0].format(person=person, **values)
            answer = {"text": values[slot], "answer_start": len(context) + len(before)}
            askable.append((rng.choice(questions).format(person=person), [answer]))
        context += sentence.format(person=person, **values) + " "

    asked = rng.sample(askable, QUESTIONS_EACH)
    if unanswerable:
        for person, fact in rng.sample(untold, 2):
            asked.append((rng.choice(rng.choice(list(fact.questions.values()))).format(person=person), []))
    qas = [
        {"id": f"{key}-{number}", "question": question, "answers": answers}
        | ({"is_impossible": not answers} if unanswerable else {})
        for number, (question, answers) in enumerate(asked)
    ]
    return {"title": f"{first} and {second}", "paragraphs": [{"context": context.rstrip(), "qas": qas}]}


def _invent(slot: str, names: Iterator[str]) -> str:
    """People have two names; towns and ships have one."""
    return f"{next(names)} {next(names)}" if slot == "other" else next(names)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write train.json and dev.json, a small invented sample.")
    parser.add_argument("out_dir", type=Path)
    out_dir = parser.parse_args().out_dir
    out_dir.mkdir(parents=True, exist_ok=True)
    # Splitting one sample is what keeps the dev names out of the training set.
    sample = make_sample(TRAIN_PARAGRAPHS + DEV_PARAGRAPHS, seed=0)
    for name, part in ("train", slice(TRAIN_PARAGRAPHS)), ("dev", slice(TRAIN_PARAGRAPHS, None)):
        (out_dir / f"{name}.json").write_text(json.dumps(sample | {"data": sample["data"][part]}), encoding="utf-8")


if __name__ == "__main__":
    main()

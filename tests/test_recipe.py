from random import Random

import pytest

from benchmarks import unseen_forms
from qanet_tf.formats.examples import Example
from recipe import forms, messages
from recipe.values import Values

ANSWERS = {
    "Who built it?": ("Ada Finch", "Osk Verrin"),
    "Where is it?": ("Tressany", "Quillhaven"),
    "What is it?": ("water mill", "sluice", "barley", "a wheel that turns all day"),
}
PROSE = [Example("", question, f"It is {a}.", (a,), 6) for question, answers in ANSWERS.items() for a in answers]
KINDS = {
    "form": lambda values: forms.form(values, PROSE[0]),
    "table": forms.table,
    "note": messages.note,
    "chat": lambda values: messages.chat(values, PROSE[:2]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_generated_answer_stands_where_its_label_says(kind):
    values = Values(PROSE, Random(0))
    examples = [KINDS[kind](values) for _ in range(500)]
    answered = [example for example in examples if example.answers]
    assert len(answered) > 400
    assert all(e.answers[0].strip() and e.context.startswith(e.answers[0], e.answer_start) for e in answered)
    assert all(example.context.replace("\n", "").replace("\t", "").isprintable() for example in examples)


def test_the_forms_that_score_the_reader_have_keys_that_it_never_trained_on():
    trained = {field.key.lower() for field in forms.FIELDS}
    assert trained.isdisjoint(key.lower() for key, *_ in unseen_forms.FIELDS)

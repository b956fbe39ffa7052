"""These need the extra `teach`, and download two models."""

import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.formats.examples import Example
from qanet_tf.teaching import teachers, writer
from tests.support import QUESTION, STORY

pytest.importorskip("transformers")


def test_a_pretrained_teacher_points_at_characters_in_whichever_window_holds_the_answer(monkeypatch):
    monkeypatch.setattr(teachers, "WINDOW", 48)
    filler = "Osk Verrin worked as a baker for nine years. "
    examples = [Example("", QUESTION, text) for text in (STORY, filler * 9 + STORY + " " + filler * 5, filler)]
    positions, chances, no_answer_probs = teachers.load_teacher("deepset/tinyroberta-squad2")(examples)
    assert [examples[row].context[slice(*positions[row, :, 0].astype(int))] for row in (0, 1)] == ["Tressany"] * 2
    assert (chances.sum(axis=2) <= 1.001).all()
    assert max(no_answer_probs[:2]) < 0.5 < no_answer_probs[2]


def test_a_model_that_is_no_reader_is_refused():
    with pytest.raises(UserError, match="not trained for this task"):
        teachers.load_teacher("google-t5/t5-small")


def test_the_writer_learns_to_ask():
    examples = [Example("", QUESTION, STORY[61:], ("Tressany",), 28)]
    tuned = writer.Writer("google-t5/t5-small", seed=0)
    tuned.learn(examples, epochs=30 * tuned.batch)
    assert Example("", QUESTION, STORY[61:]) in tuned.write(examples, 8)

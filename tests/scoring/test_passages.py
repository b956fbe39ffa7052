import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.formats.examples import Example
from qanet_tf.scoring.passages import answer_spans, heat_map, highlight, locate


@pytest.mark.parametrize(
    ("text", "context", "near", "span"),
    [
        ("fox", "fox and fox", 7, (8, 11)),
        ("hen", "then a hen", 0, (7, 10)),
        ("北京", "他在北京住", 0, (2, 4)),
        ("levi 's ( 2 )", "at Levi's (2).", 0, (3, 13)),
        ("owl", "fox", 0, None),
        (" ", "a fox", 0, None),
    ],
)
def test_a_prediction_is_located_where_it_most_likely_came_from(text, context, near, span):
    assert locate(text, context, near) == span


@given(st.text(min_size=20, max_size=40), st.lists(st.lists(st.integers(0, 20), min_size=2, max_size=2).map(sorted)))
def test_pieces_spell_the_context_and_each_span(context, spans):
    pieces = highlight(context, spans)
    assert "".join(piece.text for piece in pieces) == context
    for index, (start, end) in enumerate(spans):
        assert "".join(piece.text for piece in pieces if index in piece.spans) == context[start:end]


def test_a_long_context_is_cut_visibly_and_keeps_the_answer():
    before, answer, after = highlight("x" * 9000 + "fox" + "y" * 9000, [(9000, 9003), None])
    assert answer == ("fox", [0])
    assert all("[…]" in piece.text and len(piece.text) < 2000 for piece in (before, after))


@pytest.mark.parametrize("position", [0, 150, 299])
def test_the_heat_map_shows_the_answer_with_its_own_weights(position):
    tokens = [f"w{index}" for index in range(300)]
    weights = np.random.default_rng(0).dirichlet([1, 1], size=300)
    example = Example("", "Who ?", "  ".join(tokens), (tokens[position],))
    heat = heat_map(example, answer_spans(example, []), lambda question, context: (["Who", "?"], tokens, weights))
    column = heat.context.index(tokens[position])
    assert np.flatnonzero(heat.gold).tolist() == [column] == [position - heat.first]
    assert heat.weights[column] == weights[position].tolist()


def test_an_empty_question_never_reaches_the_model():
    assert heat_map(Example("", " ", "A fox.", ()), [None], pytest.fail) is None

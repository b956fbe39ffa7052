import re
from random import Random

import pytest

from qanet_tf.data.restyle import restyled, with_edits
from qanet_tf.data.soft_labels import SoftLabels
from qanet_tf.formats.examples import Example
from qanet_tf.text import styles

TEXT = "Ada Finch built the mill on Große Straße in 1820. It burned in 1831! Her brother Edric then sold the land."
ANSWERS = "Ada Finch", "Große Straße", "1820.", "It burned in 1831! Her brother", "the land."
EXAMPLES = [Example("", "Who built the mill?", TEXT, (answer,), TEXT.index(answer)) for answer in ANSWERS]


def letters(text):
    """Without case, marks, or the numbers of a list."""
    return re.findall(r"[^\W_]{2,}", text.casefold())


@pytest.mark.parametrize("style", styles.TEXT_STYLES)
def test_an_answer_keeps_its_words_and_takes_nothing_that_is_put_around_it(style):
    changed = [with_edits(e, list(style(TEXT, Random(seed)))) for seed in range(8) for e in EXAMPLES]
    assert any(example.context != TEXT for example in changed)
    for example, answer in zip(changed, ANSWERS * 8, strict=True):
        assert example.context.startswith(example.answers[0], example.answer_start)
        assert letters(example.answers[0]) == letters(answer)
        assert re.fullmatch(r"\w.*[\w.]", example.answers[0], re.DOTALL)


def test_questions_as_people_type_them():
    question, random = "What is Ada's mill made of?", Random(1)
    assert styles.casual(question, random) == "what is ada's mill made of"
    assert {styles.keywords(question, random).lower() for _ in range(20)} == {"ada mill made", "what ada mill made"}
    assert all(question[1:] in styles.polite(question, random) for _ in range(20))


def test_the_share_says_how_many_change_and_none_becomes_blank():
    examples = [EXAMPLES[0]] * 1000
    assert [example for example, _ in restyled(examples, 0)] == examples
    assert 250 < sum(example.question != examples[0].question for example, _ in restyled(examples, 0.3)) < 350
    assert all(e.question and e.context for e, _ in restyled([Example("", "What is it?", ".", (".",), 0)] * 200, 1))


def test_a_teachers_positions_move_with_the_text():
    lessons = SoftLabels.of_labels(EXAMPLES * 20).restyled(1)
    for example, positions, probs in zip(lessons.examples, lessons.positions, lessons.probs, strict=True):
        assert example.context[slice(*positions[probs > 0])] == example.answers[0]

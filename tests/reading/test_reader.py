import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf import Answer, Reader
from qanet_tf.config.errors import UserError
from qanet_tf.data.files import read_examples
from tests.support import QUESTION, STORY, assert_refused, corpus_of

FILLER = "Osk Verrin worked as a baker for nine years. "


@pytest.fixture(scope="module")
def reader(trained):
    return Reader.load(trained)


@pytest.fixture(scope="module")
def careful(abstaining):
    return Reader.load(str(abstaining))


def test_it_answers_with_a_slice_of_the_text(reader):
    answer = reader.answer(QUESTION, f" \r\n👩‍🔬 e\u0301\u00a0{STORY}")
    assert (answer.text, answer.start) == ("Tressany", STORY.index("Tressany") + 10)
    assert 0.3 < answer.score <= 1


@given(st.text(max_size=20), st.text(max_size=60))
def test_any_text_gives_slices_that_do_not_overlap_best_first(reader, question, context):
    answers = reader.top_answers(question, context, k=4)
    assert all(context[a.start : a.end] == a.text and 0 <= a.score <= 1 for a in answers)
    assert 1 <= len(answers) <= 4
    assert all(a.end <= b.start or b.end <= a.start for a, b in itertools.combinations(answers, 2))
    assert [a.score for a in answers] == sorted((a.score for a in answers), reverse=True)


def test_edge_inputs(reader):
    assert reader.answer_many([]) == []
    assert reader.answer("", STORY) == reader.answer(QUESTION, " \n") == Answer("", 0, 0, 0.0, 1.0)
    assert reader.top_answers(QUESTION, "Tressany") == [Answer("Tressany", 0, 8, 1.0, 0.0)]
    assert reader.answer(QUESTION * 2000, "same " * 900).text.startswith("same")
    with pytest.raises(UserError, match="at least 1"):
        reader.top_answers(QUESTION, STORY, k=0)


def test_an_answer_is_the_same_alone_in_any_batch_and_on_any_thread(reader, sample):
    pairs = [(e.question, e.context) for e in read_examples(sample / "dev.json", "questions")[::4]]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda pair: reader.answer(*pair), pairs))
    for together in (reader.answer_many(iter(pairs)), reader.answer_many(pairs, batch_size=3)):
        assert [(a.start, a.end) for a in together] == [(a.start, a.end) for a in alone]
        assert [a.score for a in together] == pytest.approx([a.score for a in alone], abs=1e-4)


@pytest.mark.parametrize("before", [0, 37, 60, 150])
def test_the_answer_is_found_in_whichever_window_holds_it(reader, before):
    context = FILLER * before + STORY + " " + FILLER * (150 - before)
    answers = reader.top_answers(QUESTION, context, k=10)
    assert answers[0].start == context.index("Tressany")
    assert len({(a.start, a.end) for a in answers}) == 10


def test_a_long_context_abstains_only_if_every_window_does(careful):
    windows = [FILLER * 9, FILLER * 4 + "Marit Oakhollow was born in Tressany in 1791. " + FILLER * 4]
    assert [careful.answer(QUESTION, window).text for window in windows] == ["", "Tressany"]
    assert careful.answer(QUESTION, FILLER * 60).text == ""
    assert careful.answer(QUESTION, FILLER * 40 + windows[1] + FILLER * 20).text == "Tressany"


def test_keywords_override_how_a_run_decodes(careful, abstaining):
    none, *others = careful.top_answers(QUESTION, FILLER, k=3)
    assert (none.text, none.start, none.end) == ("", 0, 0)
    assert none.no_answer > careful.run.decoding.threshold
    assert Reader.load(abstaining, abstain=False).top_answers(QUESTION, FILLER, k=2) == others
    with pytest.raises(UserError, match="threshold"):
        Reader.load(abstaining, threshold=2)


def test_a_threshold_abstains_by_itself(reader, trained, qanet):
    assert reader.answer(QUESTION, FILLER)
    assert not Reader.load(trained, threshold=0).answer(QUESTION, FILLER)
    ask = "ask", f"--model={trained}", f"--question={QUESTION}", f"--context={FILLER}", "--threshold=0"
    assert qanet(*ask)[:2] == (0, "\n")
    assert_refused(qanet(*ask, "--noabstain"), "--threshold", "--noabstain")


def test_records_are_read_by_their_keys(reader):
    assert reader.answer_many([{"context": STORY, "question": QUESTION}]) == [reader.answer(QUESTION, STORY)]


def test_probabilities_and_attention_cover_the_whole_context(careful):
    (probabilities,) = careful.run.probabilities(corpus_of((QUESTION, FILLER * 30)))
    asked, read, weights = careful.attention(QUESTION, FILLER * 30)
    assert (probabilities.shape, weights.shape, asked[0], read[-1]) == ((2, 301), (300, 6), "Where", ".")
    np.testing.assert_allclose([*probabilities.sum(axis=1), *weights.sum(axis=1)], 1, atol=1e-5)

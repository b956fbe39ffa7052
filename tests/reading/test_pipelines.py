"""Each form of call has the shape that it had in transformers 5.2 or, where 5.2 refuses it, in 4.57."""

import itertools
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest

from qanet_tf import Reader, pipeline
from tests.support import QUESTION as WHERE
from tests.support import STORY

WHEN = "When was Marit Oakhollow born?"
ONE, TWO = ({"question": question, "context": STORY} for question in (WHERE, WHEN))
BOTH = ["Tressany", "1791"]
RELEASED = Path(__file__).parents[1] / "released"


class Indexed:
    """Like a PyTorch data set."""

    def __getitem__(self, index):
        return [ONE, TWO][index]


@pytest.fixture(scope="module")
def qa():
    return pipeline("question-answering")


def texts(result):
    """The result with each dict, once checked, replaced by its answer. An iterator becomes a tuple."""
    if not isinstance(result, dict):
        return [*map(texts, result)] if isinstance(result, list) else tuple(map(texts, result))
    assert [(key, type(value)) for key, value in result.items()] == [
        *(("score", float), ("start", int), ("end", int), ("answer", str))
    ]
    assert STORY[result["start"] : result["end"]] == result["answer"]
    return result["answer"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda qa: qa(question=WHERE, context=STORY), "Tressany"),
        (lambda qa: qa(question=[WHERE], context=[STORY]), "Tressany"),
        (lambda qa: qa(question=[WHERE, WHEN], context=STORY), BOTH),
        (lambda qa: qa(question=[WHERE, WHEN], context=[STORY, STORY], batch_size=2), BOTH),
        (lambda qa: qa(question=[], context=[]), []),
        (lambda qa: qa(**ONE, id="7", top_k=None, max_answer_len=5000), "Tressany"),
        (lambda qa: qa(**ONE, doc_stride=64, max_seq_len=512, max_question_len=32, align_to_words=False), "Tressany"),
        (lambda qa: qa(WHERE, STORY), "Tressany"),
        (lambda qa: qa(ONE), "Tressany"),
        (lambda qa: qa([ONE]), "Tressany"),
        (lambda qa: qa([ONE, TWO]), BOTH),
        (lambda qa: qa((ONE, TWO)), BOTH),
        (lambda qa: qa(ONE, TWO), BOTH),
        (lambda qa: qa([]), []),
        (lambda qa: qa(iter([ONE, TWO])), BOTH),
        (lambda qa: qa(each for each in [ONE]), ("Tressany",)),
        (lambda qa: qa((each for each in [ONE, TWO, ONE]), batch_size=2), (*BOTH, "Tressany")),
        (lambda qa: qa(Indexed()), tuple(BOTH)),
        (lambda qa: qa([SimpleNamespace(question_text=q, context_text=STORY) for q in (WHERE, WHEN)]), BOTH),
        (lambda qa: qa(qa.create_sample([WHERE, WHEN], [STORY, STORY])), BOTH),
        (lambda qa: qa(X=[ONE, TWO]), BOTH),
        (lambda qa: qa(data=ONE), "Tressany"),
        (lambda qa: qa.predict([ONE, TWO]), BOTH),
        (lambda qa: qa.transform([ONE, TWO]), BOTH),
        # transformers refuses these, though they can mean one thing only.
        (lambda qa: qa([(WHERE, STORY), (WHEN, STORY)]), BOTH),
        (lambda qa: qa(WHERE, context=STORY), "Tressany"),
        (lambda qa: qa(question=WHERE, context=[STORY, STORY]), ["Tressany"] * 2),
    ],
)
def test_each_form_of_call_gives_its_shape(qa, call, expected):
    assert texts(call(qa)) == expected


def test_top_k_gives_a_list_for_each_question(qa):
    three = qa(**ONE, top_k=3)
    assert (len(texts(three)), three[0]) == (3, qa(**ONE))
    assert three == sorted(three, key=lambda each: -each["score"]) == qa([ONE], top_k=3) == qa(**ONE, topk=3)
    assert [(each[0], len(each)) for each in texts(qa([ONE, TWO], top_k=2))] == [("Tressany", 2), ("1791", 2)]
    assert [each["answer"] for each in qa(WHERE, "Tressany", top_k=3)] == ["Tressany"]


def test_options_of_the_pipeline_are_defaults_for_each_call(qa):
    built = pipeline("question-answering", model=qa.reader, top_k=2, device=-1, tokenizer="bert-base-cased")
    assert (built(**ONE), built(**ONE, top_k=1)) == (qa(**ONE, top_k=2), qa(**ONE))
    assert pickle.loads(pickle.dumps(built))(**ONE) == built(**ONE)


@pytest.mark.parametrize("model", ["bundled", RELEASED / "format1"])
def test_max_answer_len_holds_for_its_own_call_alone(model):
    qa = pipeline(model=Reader.load(model, length_penalty=-10))
    lengths = [len(qa(**ONE, max_answer_len=most)["answer"].split()) for most in (1, None, 1)]
    assert lengths[0] == lengths[2] == 1 < lengths[1]


def test_only_handle_impossible_answer_gives_the_empty_answer(qa):
    unrelated = {"question": "At what temperature does a kettle boil?", "context": STORY}
    empty = {"score": 0, "start": 0, "end": 0, "answer": ""}
    assert qa(unrelated)["answer"]
    assert qa([unrelated, ONE], handle_impossible_answer=True) == [empty, qa(ONE)]
    assert qa(unrelated, handle_impossible_answer=True, top_k=2) == [empty, qa(unrelated)]


def test_a_generator_is_read_no_further_than_it_is_asked(qa):
    taken = itertools.count()
    assert next(qa(ONE for _ in taken))["answer"] == "Tressany"
    assert next(taken) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda qa: qa(question=[WHERE, WHEN], context=[STORY]), "differ in number"),
        (lambda qa: qa(question="", context=STORY), "empty"),
        (lambda qa: qa({"question": WHERE, "context": None}), "empty"),
        (lambda qa: qa(question=WHERE), "give a question and a context"),
        (lambda qa: qa(WHERE), "give a question and a context"),
        (lambda qa: qa([WHERE, WHEN], [STORY, STORY]), "give a question and a context"),
        (lambda qa: qa({"question": WHERE}), "keys"),
        (lambda qa: qa(**ONE, top_k=0), "top_k=0"),
        (lambda qa: qa(**ONE, max_answer_len=0), "max_answer_len=0"),
        (lambda qa: pipeline("summarization"), "question-answering"),
        (lambda qa: pipeline("question-answering", model="deepset/roberta-base-squad2"), "Leave `model` out"),
        (lambda qa: pipeline("question-answering", model=object()), "Leave `model` out"),
    ],
)
def test_a_wrong_call_is_a_value_error_that_says_why(qa, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(qa)


def test_an_unknown_keyword_is_named_and_passed_over(qa):
    with pytest.warns(UserWarning, match="ignores top_n="):
        assert qa(**ONE, top_n=3) == qa(**ONE)

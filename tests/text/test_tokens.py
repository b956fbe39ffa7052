import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.config.errors import UserError
from qanet_tf.data.corpus import MAX_QUESTION_TOKENS, Corpus
from qanet_tf.data.files import read_examples
from qanet_tf.formats.examples import Example
from qanet_tf.text.tokens import Tokenizer
from tests.support import corpus_of, tokenizer

AWKWARD = "ab. ,'-1\n\r\t\u00a0\u2003\u200b\ufeff\x00\ud800é\u0301👩\u200d🔬中ب"
TYPESET = str.maketrans({"\u00ad": "", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
TEXTS = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=40)


def words(text, language="en"):
    tokens = tokenizer(language)([text])
    return [tokens.words[word] for word in tokens.ids]


@pytest.mark.parametrize("language", ["en", "zh"])
@given(st.lists(TEXTS, max_size=4))
def test_tokens_are_ordered_slices_that_leave_out_nothing_visible(language, texts):
    tokens = tokenizer(language)(texts)
    assert len(tokens.bounds) == len(texts) + 1
    for text, low, high in zip(texts, tokens.bounds, tokens.bounds[1:], strict=False):
        at, gaps = 0, ""
        for word, (start, end) in zip(tokens.ids[low:high], tokens.offsets[low:high], strict=True):
            assert at <= start < end
            spelled_out = text[start:end].translate(TYPESET) or text[start:end]
            assert tokens.words[word] == unicodedata.normalize("NFC", spelled_out)
            at, gaps = end, gaps + text[at:start]
        assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf", "Cs") for c in gaps + text[at:])


def test_spacys_rules_apply_and_ranges_and_footnotes_come_apart():
    assert words("Dr. Lee cannot go; it's 5km.") == ["Dr.", "Lee", "can", "not", "go", ";", "it", "'s", "5", "km", "."]
    assert words("in 1914–18 at Rome.[2]") == ["in", "1914", "–", "18", "at", "Rome", ".", "[", "2", "]"]
    assert words("北京是首都", "zh") == list("北京是首都")


def test_run_by_run_gives_spacys_own_tokens_on_real_text(real_data):
    contexts = list({e.context: 0 for e in read_examples(real_data / "dev-v1.1.json.gz", "questions")})[::10]
    for context in contexts:
        if context.isprintable():
            whole = tokenizer("en")._spacy(unicodedata.normalize("NFC", context))
            assert words(context) == [token.text for token in whole if not token.is_space]


def test_a_long_run_without_spaces_is_cut_into_short_tokens():
    tokens = words("!a" * 50_000)
    assert "".join(tokens) == "!a" * 50_000
    assert max(map(len, tokens)) <= 100


def test_an_unknown_language_is_named():
    with pytest.raises(UserError, match="--language=klingon"):
        Tokenizer("klingon")


@given(TEXTS, st.data())
def test_an_answer_aligns_to_exactly_the_tokens_that_it_touches(context, data):
    context = f"x {context} y"
    start = data.draw(st.integers(0, len(context) - 1))
    end = data.draw(st.integers(start + 1, len(context)))
    corpus = Corpus.of([Example("0", "q", context, (context[start:end],), start)], tokenizer("en"))
    offsets = corpus.offsets[slice(*corpus.contexts[0])]
    touched = [index for index, (low, high) in enumerate(offsets) if low < end and high > start]
    first, last = corpus.answers[0]
    assert 0 <= first <= last < len(offsets)
    assert not touched or (first, last) == (touched[0], touched[-1])


def test_a_very_long_question_is_cut_with_a_warning(caplog):
    assert corpus_of(("why " * 5000, "So.")).question_lengths.tolist() == [MAX_QUESTION_TOKENS]
    assert "first 256 tokens" in caplog.text


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(UserError, match="limit is 50,000,000"):
        corpus_of(("Why?", "a" * 50_000_001))


def test_a_selection_reads_as_its_examples_would_alone():
    rows = [("Who?", "Ada built Rome."), ("", "Bo left"), ("Built what?", "Ada built Rome.", "Rome")]
    chosen = corpus_of(*rows).select(np.array([2, 0]))
    assert sorted(chosen.words) == sorted(corpus_of(rows[0], rows[2]).words)
    assert [chosen.words[word] for word in chosen.ids[slice(*chosen.questions[0])]] == ["Built", "what", "?"]
    assert chosen.characters(0, *chosen.answers[0]) == (10, 14)
    assert len(chosen.select(np.arange(0))) == 0


MARKS = st.sampled_from(["", "'s", *'("),;:?!.-%'])
CORES = st.sampled_from(["St", "Mr", "cannot", "dont", "xD", "8", "km"]) | st.text("aZ09", min_size=1, max_size=3)
RUNS = (st.tuples(MARKS, CORES, MARKS, MARKS) | st.tuples(CORES, MARKS, CORES, MARKS)).map("".join)


@given(st.lists(RUNS, min_size=30, max_size=30).map(" ".join))
def test_the_shortcut_for_english_splits_as_spacy_does(text):
    assert words(text) == [token.text for run in text.split() for token in tokenizer("en")._spacy(run)]

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.data.corpus import NO_SPAN, Corpus
from qanet_tf.data.windows import cover, crop, owned, targets, training_windows

SIZES = st.integers(8, 40)


@st.composite
def corpora(draw):
    lengths = draw(st.lists(st.integers(1, 150), min_size=1, max_size=5))
    spans = [st.lists(st.integers(0, n - 1), min_size=2, max_size=2).map(sorted) for n in lengths]
    answers = np.array([draw(span | st.just([NO_SPAN] * 2)) for span in spans])
    contexts = np.array([[0, length] for length in lengths])
    return Corpus([], [], np.zeros(0), np.zeros(0), np.zeros(0), contexts, contexts, answers)


@given(st.lists(st.integers(0, 300), max_size=5), SIZES)
def test_windows_overlap_and_each_token_is_read_once_away_from_a_cut_edge(lengths, size):
    windows = cover(np.array(lengths, int), size)
    read = [[] for _ in lengths]
    for (example, start, length), (low, high) in zip(windows, owned(windows), strict=True):
        assert length == min(size, lengths[example])
        assert low == start == 0 or low >= start + size // 8
        assert high == start + length == lengths[example] or high <= start + length - size // 8
        read[example] += range(low, high)
    assert read == [list(range(length)) for length in lengths]


@given(corpora(), SIZES, st.booleans())
def test_every_answer_is_trained_on_and_no_part_of_one_is_called_no_answer(corpus, size, has_null):
    windows = training_windows(corpus, size, has_null=has_null)
    taught = set()
    for (example, start, length), (first, last) in zip(windows, targets(corpus, windows), strict=True):
        assert 0 <= start <= corpus.context_lengths[example] - length
        low, high = corpus.answers[example]
        if first:
            assert (start + first - 1, start + last - 1) == (low, min(high, low + size - 1))
            taught.add(example)
        else:
            assert has_null
            assert high < start or low >= start + length
    assert taught == set(np.flatnonzero(corpus.answers[:, 0] != NO_SPAN))


@given(corpora(), SIZES, SIZES, st.integers(0, 99))
def test_a_crop_stays_in_its_window_and_keeps_its_answer(corpus, size, crop_size, seed):
    windows = training_windows(corpus, size, has_null=False)
    crops = crop(windows, targets(corpus, windows) - 1, crop_size, np.random.default_rng(seed))
    assert (crops[:, 2] == np.minimum(windows[:, 2], crop_size)).all()
    assert (crops[:, 1] >= windows[:, 1]).all()
    assert (crops[:, 1] + crops[:, 2] <= windows[:, 1] + windows[:, 2]).all()
    assert (targets(corpus, crops) > 0).all()

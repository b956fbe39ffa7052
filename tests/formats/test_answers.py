import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.formats.answers import locate


@given(st.text("ab ", max_size=30), st.text("ab", min_size=1, max_size=3), st.integers(0, 40))
def test_repair_equals_a_brute_force_search_for_the_nearest_occurrence(context, answer, stated):
    starts = [start for start in range(len(context)) if context[start : start + len(answer)] == answer]
    best = min(starts, key=lambda start: abs(start - stated), default=None)
    assert locate(answer, context, stated) == (None if best is None else (best, best + len(answer)))


@pytest.mark.parametrize("stated", [None, -1])
def test_without_an_offset_a_whole_word_beats_part_of_one(stated):
    assert locate("art", "A party for artists who sell art.", stated) == (29, 32)
    assert locate("art", "A party for artists.", stated) == (3, 6)
    assert locate("北京", "他在北京住", stated) == (2, 4)


def test_white_space_inside_an_answer_may_differ_from_the_paragraph():
    assert locate("New York\nCity", "In New\u00a0York\r\nCity.", 3) == (3, 17)
    assert locate("New York", "In NewYork.", 3) is None

from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.reading.passages import LONGEST, split_passages
from qanet_tf.reading.sentence import sentence_of_hit

PARAGRAPH = "The mill stands by the river, and grinds the barley of three villages. " * 6


def passages(text):
    return [text[start:end].strip() for start, end in split_passages(text)]


def sentence(text, answer):
    start = text.index(answer)
    return text[slice(*sentence_of_hit(text, start, start + len(answer)))]


@given(st.lists(st.sampled_from(["\n", "\n\n", "\r\n\r\n", " " * 700, "x" * 700, "Title", "Key:", "字。", PARAGRAPH])))
def test_passages_cover_any_text_and_none_is_too_long(pieces):
    text, covered = "".join(pieces), 0
    for start, end in split_passages(text):
        assert start <= covered <= end <= start + LONGEST
        covered = end
    assert covered == len(text)


def test_a_heading_and_fields_stay_with_what_follows():
    form = "Invoice\n\n" + "\n\n".join(f"Field {number}: some value" for number in range(20))
    first, second = PARAGRAPH.strip(), f"History\n\n{PARAGRAPH.strip()}"
    assert passages(f"{first}\n\n{second}\n\n{form}") == [first, second, form]


def test_a_long_table_is_cut_between_rows_and_each_row_is_read_with_the_one_before():
    rows = [f"Village {number}\t{number * 7} sacks" for number in range(200)]
    parts = [part.split("\n") for part in passages("\n".join(rows))]
    assert {row for part in parts for row in part} == set(rows)
    assert {row for part in parts for row in part[1:]} == set(rows[1:])


def test_a_hits_sentence_runs_over_a_hard_wrap_but_not_over_an_item_or_a_row():
    wrapped = "The mill by the river was built by Ada\nFinch in the year of the flood, as all the\nold folk say."
    text = f"Notes\n- Bring sacks\n- Pay cash\n\nOwner: Edric\nGrain\tPrice\n\nIt rained. {wrapped} It burned."
    assert sentence(text, "Notes") == "Notes"
    assert sentence(text, "sacks") == "- Bring sacks"
    assert sentence(text, "Edric") == "Owner: Edric"
    assert sentence(text, "Price") == "Grain\tPrice"
    assert sentence(text, "flood") == wrapped

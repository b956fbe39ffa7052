import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.text.layout import FEATURES
from tests.support import tokenizer

PROSE = (
    "The mill at Tressany was built by Ada Finch in the spring of 1820, on the site of an older one that the river "
    "had carried off. Her brother Edric kept its books until he sailed to Quillhaven, and Osk Verrin after him."
)


def drawn(text):
    """The tokens, with a sign for the gap before each, and list marks in brackets."""
    tokens = tokenizer("en")([text])
    rows = zip(tokens.ids, FEATURES[tokens.layout], strict=True)
    return "".join(
        (["", "→", "/", "¶"][row[:4].argmax()] if row[:4].any() else " ")
        + (f"[{tokens.words[word]}]" if row[8] else tokens.words[word])
        for word, row in rows
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_paragraphs_columns_and_lists(newline):
    text = "# Order\n \nName: Ada\nQty\tPrice   Tax\n\n\n- figs\n  2) jam.  Yes".replace("\n", newline)
    assert drawn(text) == "¶[#] Order¶Name: Ada/Qty→Price→Tax¶[-] figs/[2][)] jam. Yes"


@pytest.mark.parametrize("width", [40, 55, 72, 80, 100])
def test_a_hard_wrap_is_a_space(width):
    assert drawn(textwrap.fill(PROSE, width)) == drawn(PROSE)


def test_full_lines_that_are_fields_or_items_are_no_wraps():
    fields = (
        "Customer name: Ada Finch of Tressany\nBilling address: 12 Mill Road, Osk\nDelivery note: leave at the door"
    )
    assert drawn(fields).count("/") == 2
    assert drawn(textwrap.indent(textwrap.fill(PROSE, 60), "- ")).count("/") == 3


@given(st.lists(st.text(" \t\n\r\x0b\u200b-:a1.", max_size=30), max_size=4))
def test_a_gap_is_the_same_from_both_sides_and_in_any_batch(texts):
    together = tokenizer("en")(texts).layout
    assert together.tolist() == [code for text in texts for code in tokenizer("en")([text]).layout]
    np.testing.assert_array_equal(FEATURES[together[1:], :4], FEATURES[together[:-1], 4:8])


def test_soft_hyphens_and_ligatures_leave_a_word_as_it_is():
    tokens = tokenizer("en")(["of\u00adﬁce \u00ad"])
    assert tokens.words == ["office", "\u00ad"]
    assert tokens.offsets[0].tolist() == [0, 6]

from collections import namedtuple

import numpy as np
import pyarrow as pa
import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.formats.examples import Example
from qanet_tf.reading.pairs import as_pairs

PAIRS = [("Who?", "Ada ran."), ("When?", "In 1820.")]
RECORDS = [{"context": context, "id": 7, "question": question} for question, context in PAIRS]
COLUMNS = {"Context": ["Ada ran.", "In 1820."], "Question": ["Who?", "When?"]}


class Frame:
    """As in pandas, iterating gives the names of the columns."""

    def __init__(self, columns):
        self._columns, self.columns = columns, list(columns)

    def __iter__(self):
        return iter(self.columns)

    def __getitem__(self, name):
        return np.array(self._columns[name], object)


@pytest.mark.parametrize(
    "items",
    [
        iter(PAIRS),
        np.array(PAIRS),
        RECORDS,
        [namedtuple("Row", record)(**record) for record in RECORDS],
        [Example("", *pair) for pair in PAIRS],
        COLUMNS,
        {name: dict(enumerate(column)) for name, column in COLUMNS.items()},
        Frame(COLUMNS),
        pa.table(COLUMNS),
    ],
)
def test_each_shape_gives_the_same_pairs(items):
    assert as_pairs(items) == PAIRS


def test_one_text_goes_with_every_row():
    assert as_pairs(RECORDS[0]) == PAIRS[:1]
    assert as_pairs({"question": ["Who?", "When?"], "passage": "Now."}) == [("Who?", "Now."), ("When?", "Now.")]


def test_an_empty_cell_is_an_empty_text():
    assert as_pairs(Frame({"question": [None, "nan"], "context": ["Now.", np.nan]})) == [("", "Now."), ("nan", "")]


@pytest.mark.parametrize(
    ("items", "error", "cause"),
    [
        (("no", "ok"), TypeError, "pair or a mapping"),
        ([{"Who?", "Ada ran."}], TypeError, "pair or a mapping"),
        ([("Who?", "Ada ran.", "Ada")], TypeError, "pair or a mapping"),
        ([("Who?", None)], TypeError, "context must be a str"),
        ([{"question": b"Who?", "context": ""}], TypeError, "question must be a str"),
        ([{"q": "Who?", "c": "Ada ran."}], UserError, r"got \['q', 'c'\]"),
        (Frame({"question": [], "body": []}), UserError, "body"),
        ({"question": ["Who?"], "context": ["a", "b"]}, UserError, "differ in number"),
    ],
)
def test_any_other_shape_is_refused(items, error, cause):
    with pytest.raises(error, match=cause):
        as_pairs(items)

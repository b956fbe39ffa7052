import csv
import gc
import gzip
import io
import json
import logging
from dataclasses import replace

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qanet_tf.config.errors import UserError
from qanet_tf.data.files import read_examples
from qanet_tf.formats import contents
from qanet_tf.formats.examples import Example

MILL = ' Zoë 🌾 built a mill in 1820; "Old Tom\'s", they\r\ncalled it. It burned in 1820, too. '
EXAMPLES = [
    Example("1", "When did it burn?", MILL, ("1820", "in 1820"), MILL.rindex("1820"), "Mill"),
    Example("2", "What was it called?", MILL, ('"Old Tom\'s"',), MILL.index('"'), "Mill"),
    Example("3", "Who rebuilt it?", MILL, (), None, "Mill"),
    Example("4", "他住在哪里？", "他住在北京。", ("北京",), 3, "北京"),
]


def starts(example):
    return [example.answer_start if index == 0 else -1 for index in range(len(example.answers))]


def squad(examples):
    def article(e):
        answers = [{"text": text, "answer_start": start} for text, start in zip(e.answers, starts(e), strict=True)]
        qa = {"id": e.id, "question": e.question, "answers": answers, "is_impossible": not answers}
        return {"title": e.article, "paragraphs": [{"context": e.context, "qas": [qa]}]}

    return json.dumps({"version": "v2.0", "data": [article(e) for e in examples]}, indent=1, ensure_ascii=False)


def flat(examples, column=lambda answers: {"answers": answers}):
    return [
        {"id": e.id, "title": e.article, "context": e.context, "question": e.question}
        | column({"text": list(e.answers), "answer_start": starts(e)})
        for e in examples
    ]


def lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def table(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out)
    return out.getvalue()


def arrays(answers):
    return {"text": np.array(answers["text"], object), "answer_start": np.array(answers["answer_start"], np.int32)}


WRITERS = {
    "squad.json": squad,
    "rows.jsonl": lambda e: lines(flat(e)),
    "rows-with-crlf-and-gaps.json": lambda e: lines(flat(e), "\r\n\r\n"),
    "array.json": lambda e: json.dumps(flat(e)),
    "wrapped.json": lambda e: json.dumps({"data": flat(e)}),
    "rows.parquet": lambda e: parquet(flat(e)),
    "python-cells.csv": lambda e: table(flat(e)),
    "json-cells.tsv": lambda e: table(flat(e, lambda a: {"answers": json.dumps(a)}), "\t"),
    "numpy-cells.csv": lambda e: table(flat(e, lambda a: {"answers": arrays(a)}), ";"),
    "flattened.csv": lambda e: table(flat(e, lambda a: {f"answers.{k}": v for k, v in arrays(a).items()})),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write_and_read(data, need="spans", name="questions", **options):
        data = lines(data) if isinstance(data, list) else data
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_examples(folder / name, need, **options)

    return write_and_read


@pytest.fixture
def logged(caplog, monkeypatch):
    """Commands stop the package's logs from reaching the root logger."""
    monkeypatch.setattr(logging.getLogger("qanet_tf"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("qanet_tf"), "propagate", True)
    return caplog


def row(**changes):
    return {"id": "q1", "question": "Who?", "context": "Ann met Bo.", "answer": "Bo"} | changes


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_examples(read, name):
    data = WRITERS[name](EXAMPLES)
    assert read(data, "spans", name) == EXAMPLES
    assert read(data, "answers", name) == [replace(e, answer_start=None) for e in EXAMPLES]
    assert read(data, "questions", name) == [replace(e, answers=None, answer_start=None) for e in EXAMPLES]
    packed = gzip.compress(data.encode("utf-8-sig") if isinstance(data, str) else data)
    first, second, *_ = examples = read(packed, "spans", f"{name}.gz")
    assert examples == EXAMPLES
    assert first.context is second.context
    assert gc.isenabled()


@given(st.sampled_from(list(WRITERS)), st.text(), st.text(min_size=1).map(str.strip).filter(bool), st.text())
def test_any_text_keeps_its_characters_and_its_offset(read, name, before, answer, after):
    examples = [Example("1", f"{after}?", before + answer + after, (answer,), len(before), "Title")]
    assert read(WRITERS[name](examples), name=name) == examples


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("above", ["", "sep=;\r\n", "Our questions,,\r\n\r\n"])
def test_a_spreadsheet_loads_with_any_delimiter_headings_and_blank_rows(read, delimiter, above):
    rows = [
        {" Question ": "When?", "Notes": "", "PASSAGE": MILL, "Answer": " 1820 ", "Answer Start": "70.0", "ID": " 7"},
        {},
        {" Question ": "Why?", "PASSAGE": MILL, "ID": "8"},
    ]
    assert read(above + table(rows, delimiter)) == [
        Example("7", "When?", MILL, ("1820",), MILL.rindex("1820")),
        Example("8", "Why?", MILL, ()),
    ]


def test_a_table_typed_with_spaces_after_its_commas_loads(read):
    [example] = read('id, question, context, answer\nq1, Who?, "Ann, then Bo.", Bo')
    assert example == Example("q1", "Who?", "Ann, then Bo.", ("Bo",), 10)


def test_a_cell_may_hold_a_whole_book(read):
    assert read(table([row(context="word " * 50_000 + "Bo")]))[0].answer_start == 250_000


@pytest.mark.parametrize("answer", ["[1]", '["sic"]', "{x}", "NA", "007"])
def test_an_answer_that_looks_like_something_else_stays_text(read, answer):
    assert read(table([row(context=f"See {answer}.", answer=answer)]))[0].answers == (answer,)


def test_numbers_from_a_data_frame_become_text(read):
    [example] = read([row(id=7, context="In 1820.", answer=1820.0, answer_start=float("nan"), title=None)])
    assert example == Example("7", "Who?", "In 1820.", ("1820",), 3)


@pytest.mark.parametrize(
    "detected",
    [
        [{"text": "the nile", "char_spans": [[14, 21]], "token_spans": [[4, 5]]}],
        [{"text": "The Nile", "char_spans": [[14, 22]]}],
        {"text": ["the nile"], "char_spans": [{"start": [14], "end": [21]}]},
    ],
)
def test_mrqa_trains_on_the_marked_span_and_scores_on_every_accepted_answer(read, detected):
    context = "The Nile, oh. The Nile."
    qa = {"qid": "m1", "question": "Which river?", "answers": ["River Nile", "The Nile"], "detected_answers": detected}
    data = [{"header": {"dataset": "Rivers", "split": "dev"}}, {"id": "", "context": context, "qas": [qa]}]
    assert read(data) == [Example("m1", "Which river?", context, ("The Nile", "River Nile"), 14)]
    assert read(data, "answers")[0].answers == ("River Nile", "The Nile")


def test_rows_without_ids_get_distinct_ids_that_do_not_depend_on_the_format(read):
    rows = [{"question": question, "context": "Ann met Bo."} for question in ("Who?", "Who?", "When?")]
    ids = [[e.id for e in read(data, "questions")] for data in (rows, table(rows), rows[::-1])]
    assert ids[0] == ids[1]
    assert [key.split("-")[0] for key in ids[0]] == ["1", "2", "3"]
    assert ids[0][0] != ids[2][0]


def test_offsets_are_repaired_and_counted(read, logged):
    context = "Bo met\r\nAnn and Bo."
    cases = [("Bo", 16), (" Bo", 15), ("Bo", 15), ("Bo", 999), ("Bo", "?"), ("Bo", None)]
    rows = [row(id=n, context=context, answer=text, answer_start=start) for n, (text, start) in enumerate(cases)]
    assert [(e.answers, e.answer_start) for e in read(rows)] == [(("Bo",), start) for start in (16, 16, 16, 16, 0, 0)]
    assert "repaired 4 of 6" in logged.text
    assert read(rows, "answers")[1].answers == (" Bo",)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"answer": "Cy"}, 'the answer "Cy" is not in its paragraph'),
        ({"question": " "}, "the question is empty"),
        ({"context": None}, "the context is empty"),
        ({"answer": None, "is_impossible": False}, "no answers are given"),
        ({"answer": {"start": 8}}, 'an answer has no "text"'),
        ({"answer": [["Bo"]]}, "the answer should be text"),
        ({"answer": "{'text': array(['Bo'"}, "the answer .* cannot be read"),
        ({"is_impossible": "TRUE"}, "is_impossible is true"),
        ({"is_impossible": False, "answer": []}, "is_impossible is false"),
    ],
)
def test_a_bad_example_stops_training_unless_skipped_and_never_stops_predicting(read, logged, changes, cause):
    rows = [row(), row(id="q2", **changes)]
    with pytest.raises(UserError, match=f"train.jsonl, question q2: {cause}.*--skip_bad_examples"):
        read(rows, name="train.jsonl")
    assert [example.id for example in read(rows, skip_bad=True)] == ["q1"]
    assert "skipped 1 of 2" in logged.text
    assert len(read(rows, "questions")) == 2
    with pytest.raises(UserError, match=f"{cause}.*No other question"):
        read(rows[1:], skip_bad=True)


@pytest.mark.parametrize("data", ["question,context\nWho?,Ann.", "question,context,answer\nWho?,Ann.,"])
def test_a_file_without_labels_can_be_predicted_but_not_scored(read, data):
    assert read(data, "questions")[0].answers is None
    with pytest.raises(UserError, match="line 2: no answers are given"):
        read(data, "answers")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "holds no questions"),
        ('{"data": []}', "holds no questions"),
        ("question,context\n", "holds no questions"),
        ([row(id=1), row(id="1")], "question 1: the id is used twice, at line 1 and at line 2"),
        ([row(), {"question": "Who?", "body": "Ann."}], 'line 2: there is no "context" field, only "question, body"'),
        ('{"q1": "a prediction"}', 'no "question" field'),
        ('{"data": [{"paragraphs": [{"context": "A."}]}]}', r'data\[0\].paragraphs\[0\]: there is no "qas"'),
        ('{"data": {}}', '"data" should be a list'),
        ("[1]", "item 1: expected an object"),
        ([row(context=["Ann."])], "question q1: the context should be text"),
        (json.dumps(row(context="\ud83d")), "half of a surrogate pair"),
        (lines([row()]) + '{"id": "q2", "quest', "line 2.*cut short"),
        ("<html>\nNot found", "found no header.*<html> Not found"),
        ("question,context,Context\na,b,c", 'two columns are called "context"'),
        ('question,context\nWho?,"Ann\nand Bo."\nWho?,Ann, Bo.', "line 4: the header has 2 cells and this row has 3"),
        ("question,context,answer\nWho?,Ann", "line 2: the header has 3 cells and this row has 2"),
        ('question,context\nWho?,"Ann.\nWhy?,Bo.', "line 2: a cell opens with a double quote"),
        ('question\tcontext\nWho?\t"Hi," said Ann.', "line 2: a cell opens with a double quote"),
        ("question,context\nWho?,Zoë.".encode("cp1252"), "line 2: this is not UTF-8"),
        (parquet([row()])[:-20], "Parquet data is damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_malformed_file_gets_one_line_with_the_place_and_the_cause(read, data, message):
    with pytest.raises(UserError, match=f"broken.*{message}") as error:
        read(data, "questions", "broken")
    assert len(str(error.value).splitlines()) == 1


def test_the_size_limit_counts_parquet_as_unpacked(read, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 50_000)
    with pytest.raises(UserError, match="over the limit"):
        read(parquet([row(id=number, context="Bo " * 1000) for number in range(100)]))


@pytest.mark.parametrize(
    ("name", "total", "unanswerable"),
    [("dev-v2.0-cs224n", 6078, 3168), ("covidqa-first20", 133, 0), ("xquad.zh", 1190, 0)],
)
def test_real_files_load_with_every_offset_right(real_data, name, total, unanswerable):
    examples = read_examples(real_data / f"{name}.json.gz", "spans")
    assert (len(examples), sum(not e.answers for e in examples)) == (total, unanswerable)
    assert all(e.context.startswith(e.answers[0], e.answer_start) for e in examples if e.answers)


def test_the_five_wrong_offsets_of_a_real_haystack_export_are_repaired(real_data, logged):
    read_examples(real_data / "covidqa-first20.json.gz", "spans")
    assert "repaired 5 of 133" in logged.text

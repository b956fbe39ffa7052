"""Files as data frames, spreadsheets and annotation tools save them.

Those in saved/ are model-written, and the ones named after a tool imitate its export."""

import datetime
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

from qanet_tf.config.errors import UserError
from qanet_tf.data.files import read_examples
from qanet_tf.formats import contents

SAVED = Path(__file__).parent / "saved"
HEADER = ["question", "context", "answer"]
TWICE = "Bo met Ann, and then Bo left."


def labels(path):
    return [(example.answers, example.answer_start) for example in read_examples(path, "spans")]


@pytest.fixture
def saved(tmp_path):
    def save(data):
        text = data if isinstance(data, str | bytes) else json.dumps(data)
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "file"

    return save


def workbook(*sheets, edit=lambda book: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("years.csv", [(("1820",), 22), ((), None)]),
        ("null_answer.jsonl", [(("1820",), 22), ((), None)]),
        ("second_gold.jsonl", [(("Ada Finch", "A. Finch"), 16)]),
        ("workbook.xlsx", [(("René Finch",), 22)]),
        ("pandas_columns.json", [(("René Finch",), 22)]),
        ("haystack_export.csv", [(("Ada Finch",), 22), (("1820",), 35)]),
        ("haystack_not_given.json", [(("Ada Finch",), 22), ((), None)]),
        ("haystack_shared_id.json", [(("Ada Finch",), 22), (("Omar Reyes",), 24)]),
        ("label_studio.json", [(("Ada Finch",), 22)]),
        ("label_studio_min.json", [(("Ada Finch",), 22)]),
    ],
)
def test_a_saved_file_gives_its_labels_to_training_and_scoring(name, expected):
    assert labels(SAVED / name) == expected
    assert [set(e.answers) for e in read_examples(SAVED / name, "answers")] == [set(texts) for texts, _ in expected]


def test_the_right_year_scores_100(qanet, saved):
    _, out, _ = qanet("evaluate", f"--data={SAVED}/years.csv", f"--predictions={saved({'a': '1820', 'b': ''})}")
    assert json.loads(out)["exact"] == 100


@pytest.mark.parametrize(
    ("stored", "context", "expected"),
    [
        ("1820.0", "Of 18200, in 1820.", "1820"),
        ("1820.0", "Not 1820 but 1820.0 m.", "1820.0"),
        ("1918.0", "In 1914-1918.", "1918"),
        ("-4.0", "From 4 to -4 degrees.", "-4"),
        ("2.5", "It cost $2.50.", "2.50"),
        ("7", "Agent 007.", "007"),
        ("12000", "Some 12,000 men.", "12,000"),
        ("0.5", "Up by 50%.", "50%"),
        ("50.0", "Up by 50%.", "50"),
        (3.0, "Version 3.0 came.", "3.0"),
        ("1821.0", "In 1820.", "1821.0"),
    ],
)
def test_a_number_gets_its_paragraphs_spelling_back(saved, stored, context, expected):
    path = saved([{"question": "What?", "context": context, "answer": stored}])
    assert read_examples(path, "answers")[0].answers == (expected,)


def test_a_number_that_stands_at_its_offset_is_left_alone(saved):
    path = saved([{"question": "What?", "context": "Version 3.0.", "answer": "3", "answer_start": 8}])
    assert labels(path) == [(("3",), 8)]


def test_an_answer_is_found_however_its_accents_are_composed(saved):
    for answer, written in ("Ren\u00e9", "Rene\u0301"), ("Rene\u0301", "Ren\u00e9"):
        assert labels(saved([{"question": "Who?", "context": f"By {written}.", "answer": answer}])) == [((written,), 3)]


def test_a_stray_quote_that_swallows_rows_is_refused_with_its_line(saved):
    tabs = (SAVED / "stray_quote.tsv").read_text()
    for text in tabs, tabs.replace(",", "").replace("\t", ","):
        with pytest.raises(UserError, match=r"line 2: a double quote .* to line 3"):
            read_examples(saved(text), "questions")


@pytest.mark.parametrize(("delimiter", "context"), [("\t", "Ann.\nBo."), (",", "Ann\nand Bo, too."), ("\t", "a\tb\nc")])
def test_a_quoted_cell_may_hold_lines_and_delimiters(saved, delimiter, context):
    [example] = read_examples(saved(f'question{delimiter}context\nWho?{delimiter}"{context}"\n'), "questions")
    assert example.context == context


@pytest.mark.parametrize("blank", [None, float("nan")])
@pytest.mark.parametrize("need", ["answers", "spans"])
def test_a_column_of_nulls_is_not_taken_for_labels(saved, blank, need):
    with pytest.raises(UserError, match="no answers are given"):
        read_examples(saved([{"question": "Who?", "context": TWICE, "answer": blank}] * 2), need, skip_bad=True)


def test_an_empty_column_does_not_hide_a_filled_one(saved):
    assert labels(saved("question,context,answers,answer\nWho?,Ann.,,Ann")) == [(("Ann",), 0)]


@pytest.mark.parametrize(
    "frame",
    [
        {
            "question": {"5": "Who?", "2": "Why?"},
            "context": {"2": "Bo.", "5": "Ann."},
            "answer": {"5": "Ann", "2": None},
        },
        {"Question": ["Who?", "Why?"], "context": ["Ann.", "Bo."], "answer": ["Ann", None]},
        {"columns": HEADER, "index": [0, 1], "data": [["Who?", "Ann.", "Ann"], ["Why?", "Bo.", None]]},
        {
            "0": {"question": "Who?", "context": "Ann.", "answer": "Ann"},
            "1": {"question": "Why?", "context": "Bo.", "answer": None},
        },
    ],
    ids=["columns", "lists", "split", "index"],
)
def test_a_data_frame_loads_in_every_orient(saved, frame):
    examples = read_examples(saved(frame), "spans")
    assert [(e.question, e.context, e.answers) for e in examples] == [("Who?", "Ann.", ("Ann",)), ("Why?", "Bo.", ())]


def test_columns_of_unequal_length_are_refused(saved):
    with pytest.raises(UserError, match="same rows"):
        read_examples(saved({"question": ["Who?", "Why?"], "context": ["Ann."]}), "questions")


@pytest.mark.parametrize("need", ["questions", "spans"])
def test_only_an_id_that_documents_share_takes_their_names(need):
    assert [e.id for e in read_examples(SAVED / "haystack_shared_id.json", need)] == ["71@9", "71@10"]
    assert [e.id for e in read_examples(SAVED / "haystack_not_given.json", need)] == ["71", "72"]


def task(*annotations):
    return {"id": 1, "data": {"text": TWICE, "question": "Who left?"}, "annotations": list(annotations)}


@pytest.mark.parametrize("span", [{"start": 21, "end": 23, "text": "Bo"}, {"start": 21, "end": 23}])
def test_label_studio_labels_the_marked_occurrence(saved, span):
    cancelled = {"was_cancelled": True, "result": [{"value": {"start": 0, "end": 2, "text": "Bo"}}]}
    cell = json.dumps([span]).replace('"', '""')
    for export in (
        [task(cancelled, {"result": [{"value": {"choices": ["easy"]}}, {"value": span}]})],
        task({"result": [{"value": span}]}),
        [{"text": TWICE, "question": "Who left?", "answer": [span]}],
        [{"context": TWICE, "question": "Who left?", "answer": [span]}],
        f'answer,question,text\n"{cell}",Who left?,"{TWICE}"',
    ):
        assert labels(saved(export)) == [(("Bo",), 21)]


def test_a_task_submitted_empty_has_no_answer_and_one_never_submitted_has_no_label(saved):
    assert labels(saved([task({"result": []})])) == [((), None)]
    assert read_examples(saved([task()]), "questions")[0].context == TWICE
    with pytest.raises(UserError, match="no answers are given"):
        labels(saved([task()]))


def test_a_workbook_loads_with_a_title_notes_numbers_and_merged_paragraphs(saved):
    def edit(book):
        book["S1"].merge_cells("C4:C5")
        book["S2"].sheet_state = "hidden"

    rows = [["Our questions"], [], ["ID", *HEADER], [1, "When?", "Built\nin 1820.", 1820], [2, "Why?"], []]
    examples = read_examples(saved(workbook([["Notes"]], rows, [HEADER], edit=edit)), "spans")
    assert [(e.id, e.context, e.answers) for e in examples] == [
        ("1", "Built\nin 1820.", ("1820",)),
        ("2", "Built\nin 1820.", ()),
    ]


def zipped():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("questions.csv", "question,context")
    return out.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook([HEADER], [HEADER]), "several sheets.*S0, S1"),
        (lambda: workbook([["a", "b"]]), "no sheet has a header"),
        (lambda: workbook([HEADER, ["When?", "3 May 1990", datetime.date(1990, 5, 3)]]), "row 2: .* as a date"),
        (lambda: workbook([HEADER, ["Who?", "Ann."]]), "no answers are given"),
        (lambda: workbook([HEADER])[:-200], "no workbook that can be read"),
        (zipped, "no workbook that can be read"),
    ],
)
def test_an_ambiguous_or_damaged_workbook_names_the_cause(saved, make, message):
    with pytest.raises(UserError, match=message):
        read_examples(saved(make()), "answers")


def test_the_size_limit_counts_a_workbook_as_unpacked(saved, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 25_000)
    with pytest.raises(UserError, match="over the limit"):
        read_examples(saved(workbook([HEADER, ["Who?", "Bo " * 10_000]])), "questions")

import json

import pytest

from qanet_tf import Answer, Reader
from tests.support import QUESTION, STORY, assert_refused, load, run_process


def test_predict_then_evaluate_gives_the_runs_own_score(qanet, abstaining, sample, tmp_path):
    dev, outputs = sample / "dev2.json", (f"--output={tmp_path}/p.json", f"--no_answer_output={tmp_path}/na.json")
    assert qanet("predict", f"--model={abstaining}", f"--input={dev}", *outputs)[:2] == (0, "")
    scores = json.loads(qanet("evaluate", f"--data={dev}", f"--predictions={tmp_path}/p.json")[1])
    assert scores["f1"] == pytest.approx(load(abstaining / "summary.json")["dev_f1"])
    assert min(scores["HasAns_f1"], scores["NoAns_f1"]) > 40

    threshold, texts = load(abstaining / "run.json")["decoding"]["threshold"], load(tmp_path / "p.json")
    assert threshold != 0.5
    assert {key: p > threshold for key, p in load(tmp_path / "na.json").items()} == {k: not t for k, t in texts.items()}
    qanet("predict", f"--model={abstaining}", f"--input={dev}", *outputs, "--noabstain", "--max_answer_tokens=1")
    assert {len(text.split()) for text in load(tmp_path / "p.json").values()} == {1}


def test_an_empty_question_in_a_file_gets_no_answer_and_the_rest_goes_on(qanet, trained, tmp_path):
    (tmp_path / "in.csv").write_text(f"id,question,context\na,,{STORY}\nb,{QUESTION},{STORY}\nc,{QUESTION},\n")
    _, _, err = qanet("predict", f"--model={trained}", f"--input={tmp_path}/in.csv", f"--output={tmp_path}/p.json")
    assert load(tmp_path / "p.json") == {"a": "", "b": "Tressany", "c": ""}
    assert "2 questions got no answer" in err


def test_predict_overwrites_neither_its_input_nor_its_model(qanet, trained, sample):
    for output in (sample / "dev.json", trained / "run.json"):
        before = output.read_bytes()
        assert_refused(
            qanet("predict", f"--model={trained}", f"--input={sample}/dev.json", f"--output={output}"), "input"
        )
        assert output.read_bytes() == before


def test_ask_prints_the_answer_and_no_noise(trained):
    result = run_process("ask", f"--model={trained}", f"--question={QUESTION}", f"--context={STORY}")
    assert (result.returncode, result.stdout, result.stderr) == (0, "Tressany\n", "")


def test_ask_gives_offsets_into_the_file_as_it_is(qanet, trained, tmp_path):
    text = "\r\n" + STORY.replace(". ", ".\r\n")
    (tmp_path / "story.txt").write_bytes(text.encode("utf-8-sig"))
    flags = f"--question={QUESTION}", f"--context_file={tmp_path}/story.txt", "--top_k=3", "--json"
    answers = json.loads(qanet("ask", f"--model={trained}", *flags)[1])
    assert [list(answer) for answer in answers] == [["answer", "start", "end", "score"]] * 3
    assert [text[a["start"] : a["end"]] for a in answers] == [a["answer"] for a in answers]
    assert answers[0]["answer"] == "Tressany"


def test_ask_sends_no_control_character_to_the_terminal(qanet, monkeypatch):
    monkeypatch.setattr(Reader, "top_answers", lambda self, question, text, k: [Answer(text, 0, len(text), 1, 0)])
    assert qanet("ask", "--question=Who?", "--context=a\x1b[2Jb\nc")[1] == "a [2Jb c\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--question= ", "--context=a"], "question is empty"),
        (["--question=a", "--context="], "context is empty"),
        (["--question=a", "--context=a", "--context_file=a"], "--context_file"),
        (["--question=a", "--context_file=absent.txt"], "absent.txt"),
    ],
)
def test_ask_names_what_is_missing(qanet, trained, flags, cause):
    assert_refused(qanet("ask", f"--model={trained}", *flags), cause)


def test_report_draws_a_real_runs_attention(qanet, trained, sample, tmp_path):
    qanet("predict", f"--model={trained}", f"--input={sample}/dev.json", f"--output={tmp_path}/p.json")
    flags = f"--data={sample}/dev.json", f"--predictions={tmp_path}/p.json"
    assert qanet("report", *flags, f"--output={tmp_path}/plain.html")[0] == 0
    assert qanet("report", *flags, f"--output={tmp_path}/maps.html", f"--model={trained}")[0] == 0
    assert (tmp_path / "maps.html").read_text().count("<svg") > (tmp_path / "plain.html").read_text().count("<svg")

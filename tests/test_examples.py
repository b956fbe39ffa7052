import re
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def accuracies(name, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return [float(number) for number in re.findall(r"accuracy\D*(\d\.\d+)", capsys.readouterr().out)]


def test_our_layers_learn_in_a_model_of_the_users_own(capsys, monkeypatch):
    (accuracy,) = accuracies("own_model.py", capsys, monkeypatch)
    assert accuracy > 0.9  # chance is about 0.15


def test_a_new_attention_layer_learns_in_our_model(capsys, monkeypatch):
    usual, new = accuracies("new_attention.py", capsys, monkeypatch)
    assert min(usual, new) > 0.5

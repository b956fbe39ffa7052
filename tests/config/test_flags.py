import subprocess
import sys

import pytest

from qanet_tf.__main__ import COMMANDS
from qanet_tf.config.flags import PRESETS, preset_names
from tests.support import assert_refused, job_of


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_is_its_flagfile(preset):
    assert job_of(f"--preset={preset}") == job_of("--flagfile", f"{PRESETS / preset}.flags")


def test_typed_flags_override_a_preset_wherever_they_stand():
    model = job_of("--width=48", "--nomatch_features", "--preset=fast", "--no_conv", "--char_kernels=2,4").model
    assert (model.width, model.match_features, model.no_conv, model.char_kernels) == (48, False, True, (2, 4))
    assert model.question_gate


@pytest.mark.parametrize("source", ["--preset=bidaf", f"--flagfile={PRESETS}/bidaf.flags"])
def test_any_budget_replaces_the_presets_epochs(source):
    assert job_of(source).train.epochs == 30
    settings = job_of(source, "--max_minutes=2").train
    assert (settings.epochs, settings.max_minutes) == (None, 2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--preset=quick", "choose one of"),
        ("--widht=3", "widht"),
        ("--width=wide", "width"),
        ("--kernel=0", "at least 1"),
        ("--dropout=nan", "finite"),
        ("--heads=5", "does not divide"),
        ("--optimizer=sgd", "adam"),
        ("--epochs=1 --max_steps=5", "only one"),
        ("--flagfile=absent.flags", "absent.flags"),
        ("--train_file=absent.json", "no such file"),
        ("--vectors=absent.txt", "absent.txt"),
        ("--prepared=absent", "absent"),
        ("--init_from=absent", "not a run folder"),
        ("--strategy=multi_worker", "TF_CONFIG"),
        ("stray", "stray"),
    ],
)
def test_a_bad_flag_gets_one_line_and_leaves_no_folder(qanet, sample, tmp_path, flags, cause):
    files = [] if "prepared" in flags else [f"--train_file={sample}/dev.json", "--vectors=none"]
    result = qanet("train", f"--out_dir={tmp_path}/run", *files, *flags.split())
    assert_refused(result, cause)
    assert result[2].count("\n") == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_no_heavy_library_and_shows_the_commands_own_flags(name):
    command = [sys.executable, "-X", "importtime", "-m", f"qanet_tf.{name}", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not imported & {"tensorflow", "keras", "jax", "spacy", "numpy"}
    assert result.stdout.startswith(f"usage: qanet {name}")
    assert ("--learning_rate" in result.stdout) == (name == "train")


@pytest.mark.parametrize("start", ["", "# mine\r\n", "\r\n"])
def test_a_flagfile_from_a_windows_editor_reads_as_a_clean_one(tmp_path, start):
    (tmp_path / "my.flags").write_bytes(f"{start}--width=48\r\n--no_conv\r\n".encode("utf-8-sig"))
    assert job_of(f"--flagfile={tmp_path}/my.flags") == job_of("--width=48", "--no_conv")


def test_a_stray_line_in_a_flagfile_is_named(qanet, tmp_path):
    (tmp_path / "my.flags").write_text("width=48\n")
    assert_refused(qanet("train", f"--flagfile={tmp_path}/my.flags"), "width=48")

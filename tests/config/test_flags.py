import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from qanet_tf.__main__ import COMMANDS
from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import Settings, setting
from qanet_tf.config.flags import PRESETS, parse_flags, preset_names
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
def test_a_bad_flag_gets_one_line_and_leaves_no_folder(qanet, sample_flags, tmp_path, flags, cause):
    files = [] if "prepared" in flags else [sample_flags]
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


@dataclass(frozen=True, kw_only=True)
class Inputs(Settings):
    files: tuple[Path, ...] = setting((), "Files.")
    names: tuple[str, ...] = setting(("default",), "Names.")
    file: Path | None = setting(None, "A file.")
    text: str | None = setting(None, "A text.")


def test_a_repeated_list_flag_keeps_every_value():
    inputs = parse_flags(Inputs, ["--files=a,b", "--names=x", "--files", "~/c", "--names=y,z"])
    assert inputs.files == (Path("a"), Path("b"), Path.home() / "c")
    assert inputs.names == ("x", "y", "z")


def test_an_existing_file_is_not_split_at_its_commas(tmp_path):
    (path := tmp_path / "Smith, 2020.csv").touch()
    assert parse_flags(Inputs, [f"--files={path}"]).files == (path,)
    assert len(parse_flags(Inputs, ["--files=" + "a.csv," * 999 + "a.csv"]).files) == 1000


@pytest.mark.parametrize("flag", ["--files=", "--files=a,", "--file=", "--flagfile="])
def test_an_empty_path_is_refused(flag):
    with pytest.raises(UserError, match="is empty"):
        parse_flags(Inputs, [flag])


@pytest.mark.parametrize("name", ["file", "text"])
def test_two_values_for_one_input_are_refused(name):
    assert str(getattr(parse_flags(Inputs, [f"--{name}=a", f"--{name}=a"]), name)) == "a"
    with pytest.raises(UserError, match=f"--{name} is given more than once"):
        parse_flags(Inputs, [f"--{name}=a", f"--{name}=b"])


def test_an_ordinary_setting_takes_its_last_value():
    repeated = "--preset=paper --preset=fast --width=8 --width=48 --char_kernels=2 --char_kernels=4 --out_dir=last"
    job = job_of(*repeated.split())
    assert job == job_of("--preset=fast", "--width=48", "--char_kernels=4", "--out_dir=last")
    assert (job.model.width, job.model.char_kernels, job.out_dir) == (48, (4,), Path("last"))


def test_inputs_add_up_within_a_flagfile_and_are_replaced_from_outside_it(tmp_path):
    (base := tmp_path / "base.flags").write_text("--files=a\n--files=b\n--text=base\n")
    (mine := tmp_path / "mine.flags").write_text(f"--flagfile={base}\n--files=c\n--text=mine\n")
    assert parse_flags(Inputs, [f"--flagfile={base}"]) == Inputs(files=(Path("a"), Path("b")), text="base")
    for flags in (
        [f"--flagfile={mine}"],
        [f"--flagfile={base}", f"--flagfile={mine}"],
        ["--files=c", "--text=mine", f"--flagfile={base}"],
    ):
        assert parse_flags(Inputs, flags) == Inputs(files=(Path("c"),), text="mine")


def test_a_flagfile_that_includes_itself_is_refused(tmp_path):
    (path := tmp_path / "my.flags").write_text(f"--flagfile={path}\n")
    with pytest.raises(UserError, match="includes itself"):
        parse_flags(Inputs, [f"--flagfile={path}"])

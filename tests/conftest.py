import json
from pathlib import Path

import pytest
from hypothesis import settings

from demo.make_sample import make_sample
from qanet_tf.__main__ import main
from qanet_tf.config.backend import own_process
from tests.support import TINY, require

own_process()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QANET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    require(folder.is_dir(), f"the real data sets are not in {folder}")
    return folder


@pytest.fixture
def qanet(capsys):
    """Runs a command in this process, and returns its exit code, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A folder with train.json and dev.json, and train2.json and dev2.json with unanswerable questions too."""
    folder = tmp_path_factory.mktemp("sample")
    for name, paragraphs, seed in (("train", 150, 0), ("dev", 20, 1)):
        for suffix in ("", "2"):
            data = make_sample(paragraphs, seed, unanswerable=bool(suffix))
            (folder / f"{name}{suffix}.json").write_text(json.dumps(data))
    return folder


@pytest.fixture(scope="session")
def sample_flags(sample, tmp_path_factory):
    """The flag that gives the sample's files. They are in a flagfile, so that a test's own files replace them."""
    path = tmp_path_factory.mktemp("flags") / "sample.flags"
    path.write_text(f"--train_file={sample}/train.json\n--dev_file={sample}/dev.json\n--vectors=none\n")
    return f"--flagfile={path}"


@pytest.fixture(scope="session")
def tiny(sample_flags):
    """The arguments that train a tiny model on the sample, but for its budget and its folder."""
    return ["train", *TINY, sample_flags]


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "trained"
    main([*tiny, "--max_steps=250", "--eval_steps=100", f"--out_dir={run}"])
    return run


@pytest.fixture(scope="session")
def abstaining(tiny, sample, tmp_path_factory):
    """A run that is unlike `trained`: an RNN with other windows, trained with unanswerable questions."""
    run = tmp_path_factory.mktemp("runs") / "abstaining"
    files = f"--train_file={sample}/train2.json", f"--dev_file={sample}/dev2.json"
    main([*tiny, *files, "--encoder=gru", "--width=24", "--window=96", "--max_steps=300", f"--out_dir={run}"])
    return run

"""The JAX backend, and several devices and workers, each in processes of their own."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from tests.support import TINY, command, load, weights_of

# Python as it is where these packages are not installed.
WITHOUT_TENSORFLOW = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "spacy", "pooch", "pyarrow", "jinja2"]))
from qanet_tf.__main__ import main
main()
"""
TWO_DEVICES = """
import tensorflow as tf
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from qanet_tf.__main__ import main
main()
"""
# An odd batch, so that the shards differ in size. A large epsilon keeps Adam from magnifying rounding errors.
SHORT = "--max_steps=12", "--batch_size=7", "--epsilon=0.001", "--dropout=0.1", "--layer_dropout=0.3"


def test_jax_trains_without_tensorflow_or_spacy_and_tensorflow_reads_the_run(qanet, sample, tmp_path):
    files = f"--train_file={sample}/train2.json", f"--dev_file={sample}/dev2.json", "--vectors=none"
    assert qanet("prepare", *files, f"--out_dir={tmp_path}/data")[0] == 0
    flags = f"--prepared={tmp_path}/data", "--max_steps=150", "--dropout=0.1", "--weight_average=0.9"
    environment = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"}
    arguments = [sys.executable, "-c", WITHOUT_TENSORFLOW, "train", *TINY, *flags, f"--out_dir={tmp_path}/run"]
    subprocess.run(arguments, env=environment, check=True, timeout=300)
    summary = load(tmp_path / "run" / "summary.json")
    assert "JAX" in summary["device"]
    assert summary["dev_f1"] > 45

    qanet("predict", f"--model={tmp_path}/run", f"--input={sample}/dev2.json", f"--output={tmp_path}/p.json")
    scores = json.loads(qanet("evaluate", f"--data={sample}/dev2.json", f"--predictions={tmp_path}/p.json")[1])
    assert scores["f1"] == pytest.approx(summary["dev_f1"], abs=0.8)


@pytest.fixture(scope="module")
def one_device(tiny, tmp_path_factory):
    from qanet_tf.__main__ import main

    run = tmp_path_factory.mktemp("one_device")
    main([*tiny, *SHORT, f"--out_dir={run}"])
    return weights_of(run)


def assert_close(weights, expected):
    assert weights.keys() == expected.keys()
    for name, array in weights.items():
        np.testing.assert_allclose(array, expected[name], atol=1e-4, err_msg=name)


def test_two_mirrored_devices_give_the_weights_of_one(tiny, one_device, tmp_path):
    arguments = [sys.executable, "-c", TWO_DEVICES, *tiny, *SHORT, "--strategy=mirrored", f"--out_dir={tmp_path}"]
    subprocess.run(arguments, check=True, timeout=300)
    assert "2 replicas" in load(tmp_path / "summary.json")["device"]
    assert_close(weights_of(tmp_path), one_device)


def test_two_workers_give_the_weights_of_one_and_only_the_chief_writes(tiny, one_device, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in (first, second)]}
    workers = [
        subprocess.Popen(
            command(*tiny, *SHORT, "--strategy=multi_worker", f"--out_dir={tmp_path}/{index}"),
            env=os.environ
            | {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})},
        )
        for index in range(2)
    ]
    try:
        assert [worker.wait(timeout=200) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    assert not (tmp_path / "1").exists()
    assert_close(weights_of(tmp_path / "0"), one_device)

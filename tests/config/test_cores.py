import os

import pytest

from qanet_tf.config import cores


def version_1(quota):
    return {"cpu,cpuacct/cpu.cfs_quota_us": f"{quota}\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000\n", "pod/app/cpu.max": "800000 100000\n"}, 3),
        ("5:memory:/docker/f00\n4:cpu,cpuacct:/docker/f00", version_1(400000), 4),
        ("4:cpu,cpuacct:/", version_1(-1), None),
        (None, {}, None),
    ],
)
def test_the_quota_is_the_tightest_of_the_control_groups(tmp_path, membership, files, expected):
    for name, text in (files | {"membership": membership} if membership else files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.cpu_quota(tmp_path / "membership", tmp_path) == expected


@pytest.mark.parametrize(("quota", "expected"), [(2, 2), (None, 64), (100, 64)])
def test_a_quota_caps_the_cores_of_a_large_machine(monkeypatch, quota, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    monkeypatch.setattr(cores, "cpu_quota", lambda: quota)
    assert cores.cores() == expected

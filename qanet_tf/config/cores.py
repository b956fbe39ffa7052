"""How many cores this process may use."""

import contextlib
import functools
import math
import os
from pathlib import Path, PurePosixPath


def cores() -> int:
    """Those that it may run on, or fewer where a container's CPU quota would throttle that many threads."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, cpu_quota() or allowed)


@functools.cache
def cpu_quota(membership: Path = Path("/proc/self/cgroup"), mount: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The tightest quota of the process's control group and those above it, rounded up to whole cores."""
    quotas = []
    for line in membership.read_text(errors="replace").splitlines() if os.access(membership, os.R_OK) else ():
        _, controllers, name = line.split(":", 2)
        # Version 2 of control groups has one tree, and version 1 a tree for each list of controllers.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = PurePosixPath(name.lstrip("/"))
        for each in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # a group with no quota has no file, or says "max"
                text = " ".join((mount / controllers / each / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)

"""The memory check under cgroups, as files in a temporary folder."""

import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from lae.support.checks import check_memory

MB = 10**6
V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
UNLIMITED = 2**63 - 4096  # as v1 writes it


def v2(folder, limit, usage=0, **stat):
    return {
        f"{folder}/memory.max": limit if limit == "max" else limit * MB,
        f"{folder}/memory.current": usage * MB,
        f"{folder}/memory.stat": "".join(f"{name} {size * MB}\n" for name, size in stat.items()),
    }


def v1(folder, limit, usage=0, **stat):
    return {
        f"{folder}/memory.limit_in_bytes": UNLIMITED if limit is None else limit * MB,
        f"{folder}/memory.usage_in_bytes": usage * MB,
        f"{folder}/memory.stat": "".join(f"{name} {size * MB}\n" for name, size in stat.items()),
    }


# The text of /proc/self/cgroup, the groups' files, and the MB that are left of the machine's 1000.
CASES = {
    "v2 container": ("0::/", v2(V2, 900, 300), 600),
    "v2 job above the task": (
        "0::/slurm/job/task",
        v2(f"{V2}/slurm/job", 800, 100) | v2(f"{V2}/slurm/job/task", "max", 50),
        700,
    ),
    "v2 parent filled by a sibling": (
        "0::/pod/mine",
        v2(f"{V2}/pod", 2000, 1600) | v2(f"{V2}/pod/mine", 900, 100) | v2(f"{V2}/pod/other", 1),
        400,
    ),
    "v2 cache is free, tmpfs is not": (
        "0::/job",
        v2(f"{V2}/job", 900, 880, file=700, shmem=200, active_file=350, inactive_file=150),
        520,
    ),
    "v1 job above the task": (
        "5:cpu,cpuacct:/other\n4:memory:/slurm/job:1/task\n0::/",
        v1(f"{V1}/slurm/job:1", 800, 700, total_active_file=100, total_inactive_file=300)
        | v1(f"{V1}/slurm/job:1/task", None)
        | v1(f"{V1}/other", 1),
        500,
    ),
    "v1 container told the host's path": ("4:memory:/docker/abc", v1(V1, 700, 100), 600),
    "v1 group within that container": (
        "4:memory:/docker/abc/job",
        v1(V1, 900) | v1(f"{V1}/job", 500, 100),
        400,
    ),
    "v1 unseen ancestor": ("4:memory:/", v1(V1, None, 100, hierarchical_memory_limit=600), 500),
    "a limit alone": ("0::/", {f"{V2}/memory.max": 700 * MB}, 700),
    "no limit": ("4:memory:/a\n0::/a", v1(f"{V1}/a", None, 900) | v2(f"{V2}/a", "max", 900), 1000),
    "not Linux": (None, {}, 1000),
}


@pytest.mark.parametrize(("membership", "files", "left"), CASES.values(), ids=CASES)
def test_the_tightest_limit_counts(membership, files, left, tmp_path, monkeypatch):
    for name, text in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}".rstrip() + "\n" * bool(text))

    def redirected(function):
        def call(path, *arguments, **options):
            if str(path).startswith(("/sys/fs/cgroup", "/proc/self/cgroup")):
                path = tmp_path / Path(path).relative_to("/")
            return function(path, *arguments, **options)

        return call

    monkeypatch.setattr(Path, "read_text", redirected(Path.read_text))
    monkeypatch.setattr(os.path, "isdir", redirected(os.path.isdir))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000 * MB))
    check_memory(left * MB, "a fit")
    with pytest.raises(MemoryError, match=f"a fit needs .* and {left / 1000:.1f} GB is available"):
        check_memory(left * MB + 1, "a fit")

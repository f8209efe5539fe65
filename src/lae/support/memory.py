"""How much more memory this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class _Cgroups(NamedTuple):
    mount: Path
    limit: str
    usage: str
    reclaimable: tuple[str, ...]  # rows of memory.stat; tmpfs and locked pages are in none of them


_V1 = _Cgroups(
    Path("/sys/fs/cgroup/memory"),
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Cgroups(
    Path("/sys/fs/cgroup"),
    "memory.max",
    "memory.current",
    ("active_file", "inactive_file", "slab_reclaimable"),
)


def available_memory() -> int:
    """Free memory, or less under the limit of a container, a Slurm job or `ulimit -v`."""
    limits = [psutil.virtual_memory().available]
    for version, group in _own_groups():
        with suppress(OSError, ValueError):  # a group without a limit has no file, or says "max"
            limits.append(_room(version, group))
    if os.name == "posix":
        import resource

        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            limits.append(address_space - psutil.Process().memory_info().vms)
    return max(min(limits), 0)


def _own_groups() -> Iterator[tuple[_Cgroups, Path]]:
    """This process's memory cgroup and its ancestors. Slurm limits the job, not the task."""
    try:
        lines = Path("/proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        version, parts = _V1 if controllers else _V2, Path(path).parts[1:]
        # A container may have its own group mounted as the root, yet be told the host's path.
        while parts and not os.path.isdir(version.mount.joinpath(*parts)):
            parts = parts[1:]
        for depth in range(len(parts) + 1):
            yield version, version.mount.joinpath(*parts[:depth])


def _room(version: _Cgroups, group: Path) -> int:
    """The limit, less what the kernel cannot free: it drops cached files before it kills."""
    limit, usage, stat = int((group / version.limit).read_text()), 0, {}
    with suppress(OSError):  # some sandboxes show the limit alone
        usage = int((group / version.usage).read_text())
        rows = map(str.split, (group / "memory.stat").read_text().splitlines())
        stat = {name: int(value) for name, value in rows}
    limit = min(limit, stat.get("hierarchical_memory_limit", limit))  # v1: of unseen ancestors
    return limit - max(usage - sum(stat.get(name, 0) for name in version.reclaimable), 0)

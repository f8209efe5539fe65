"""Choose a device by name, and put arrays on it. PyTorch is imported only for one that needs it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from lae.support.arrays import CPU, device_of, is_tensor, on_host
from lae.support.parallel import borrowed_threads

_MOST_ROWS = 2**16  # their integer sums cannot overflow


def check_device(device: Any) -> None:
    """Only the name, since the machine that checks a setting need not be the one that fits."""
    if not re.fullmatch(r"cpu|torch:cpu|cuda(:\d+)?", str(device)):
        raise ValueError(f'device must be "cpu", "cuda", "cuda:N" or "torch:cpu"; got {device!r}')


@cache
def _backend(device: str) -> Any:
    check_device(device)
    try:
        from lae.backends.torch_device import TorchDevice
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        raise ValueError(
            f'device={device!r} needs PyTorch: pip install "lae[gpu]", or choose device="cpu"'
        ) from error
    return TorchDevice(device)


def check_present(device: Any) -> None:
    """That PyTorch and the GPU are here, so that a command fails before it reads its data."""
    if str(device) != CPU:
        _backend(str(device))


def placed(array: Any, device: Any) -> Any:
    """On that device, and not copied if it is there already."""
    return on_host(array) if str(device) == CPU else _backend(str(device)).take(array)


def beside(array: Any, other: Any) -> Any:
    """On the other's device. A step's `Symbol` counts as the host's."""
    return placed(array, device_of(other))


def as_given(X: Any, device: Any) -> Any:
    """A user's rows. A tensor on the device stays there, and any other comes to the host."""
    if is_tensor(X) and str(device) != CPU and _backend(str(device)).holds(X):
        return placed(X, device)
    return on_host(X)


def rows_at_once(device: Any, width: float, on_cpu: int) -> int:
    """How many rows of this many numbers to work on together."""
    if str(device) == CPU:
        return on_cpu
    rows = min(int(_backend(str(device)).tile_numbers / max(width, 1)), _MOST_ROWS)
    return max(rows - rows % 64, 64)


def name_of(device: Any) -> str:
    """With the model of a GPU."""
    return CPU if str(device) == CPU else _backend(str(device)).name


def memory_of(device: Any) -> int | None:
    """In bytes, or None if it is the host's."""
    return None if str(device) == CPU else _backend(str(device)).memory


@contextmanager
def working_on(device: Any) -> Iterator[None]:
    if str(device) == CPU:
        yield
        return
    with borrowed_threads(), _backend(str(device)).working():  # one thread keeps a device busy
        yield

"""One of PyTorch's devices."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from lae.backends import torch_functions, torch_operations
from lae.backends.torch_array import FUNCTIONS, DeviceArray, tensor_of

FUNCTIONS.update(torch_functions.FUNCTIONS | torch_operations.OPERATIONS)


class TorchDevice:
    def __init__(self, name: str) -> None:
        self.name, self.memory = name, None
        self.tile_numbers = 2**20
        if name == "torch:cpu":
            self.device = torch.device("cpu")
            return
        index, n_found = int(name.partition(":")[2] or 0), torch.cuda.device_count()
        if index >= n_found or not torch.cuda.is_available():
            reason = f"finds {n_found} GPU(s)" if torch.version.cuda else "was built without CUDA"
            raise ValueError(
                f"device={name!r} is not there: PyTorch {torch.__version__} {reason}. "
                'Choose device="cpu" to run without one'
            )
        self.device = torch.device("cuda", index)
        properties = torch.cuda.get_device_properties(index)
        self.name, self.memory = f"{name} ({properties.name})", properties.total_memory
        self.tile_numbers = (
            self.memory // 160
        )  # a step holds a few tiles, of up to 8 bytes a number

    def holds(self, tensor: torch.Tensor) -> bool:
        return tensor.device == self.device

    def take(self, array: Any) -> DeviceArray:
        return DeviceArray(tensor_of(array, self.device).detach())

    @contextmanager
    def working(self) -> Iterator[None]:
        """In true float32, which the solver needs, whatever the program around it has chosen."""
        if rounds := torch.backends.cuda.matmul.fp32_precision == "tf32":
            torch.set_float32_matmul_precision("highest")
        try:
            yield
        except torch.OutOfMemoryError as error:
            reason = ". ".join(str(error).split(". ")[1:3])
            raise MemoryError(f"{self.name} has too little free memory: {reason}") from None
        finally:
            if rounds:
                torch.set_float32_matmul_precision("high")

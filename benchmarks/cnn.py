"""The small CNN that a user would otherwise train."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from benchmarks.contender import Contender, Predict

BATCH, GPU_BATCH = 128, 512


def _tensor(X: np.ndarray, device: str = "cpu") -> torch.Tensor:
    images = torch.tensor(X, device=device).reshape(*X.shape[:3], -1).permute(0, 3, 1, 2) / 255
    return images.contiguous(memory_format=torch.channels_last)


def _shifted(images: torch.Tensor, most: int) -> torch.Tensor:
    """The whole batch by one random offset, which costs next to nothing."""
    return images.roll(torch.randint(-most, most + 1, (2,)).tolist(), (2, 3)) if most else images


def _network(images: torch.Tensor, width: int) -> nn.Module:
    side = (images.shape[2] - 4) // 4 - 1
    return nn.Sequential(
        nn.Conv2d(images.shape[1], width, 5), nn.MaxPool2d(2), nn.BatchNorm2d(width), nn.ReLU(),
        nn.Conv2d(width, 2 * width, 3), nn.MaxPool2d(2), nn.BatchNorm2d(2 * width), nn.ReLU(),
        nn.Flatten(), nn.Linear(2 * width * side**2, 128), nn.BatchNorm1d(128), nn.ReLU(),
        nn.Linear(128, 10),
    ).to(memory_format=torch.channels_last)  # fmt: skip


@dataclass(frozen=True)
class Cnn(Contender):
    width: int
    epochs: int
    rate: float
    shift: int  # the most pixels by which a batch is moved

    name = "CNN"

    @property
    def size(self) -> str:
        return f"w = {self.width}, {self.epochs} epoch{'s' * (self.epochs > 1)}"

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        images, labels = _tensor(X), torch.tensor(y).long()
        net = _network(images, self.width)
        optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, self.rate, total_steps=self.epochs * -(-len(X) // BATCH)
        )
        for _ in range(self.epochs):
            for rows in torch.randperm(len(X)).split(BATCH):
                scores = net(_shifted(images[rows], self.shift))
                loss = nn.functional.cross_entropy(scores, labels[rows], label_smoothing=0.1)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()

        @torch.no_grad()
        def predict(X: np.ndarray) -> np.ndarray:
            return torch.cat(
                [net.eval()(part).argmax(1) for part in _tensor(X).split(1000)]
            ).numpy()

        return predict


class CnnInAGraph(Cnn):
    """On a GPU, in bfloat16, with each step replayed as one CUDA graph."""

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        torch.manual_seed(seed)
        torch.backends.cudnn.benchmark = True
        images, labels = _tensor(X, "cuda"), torch.tensor(y, device="cuda").long()
        net, now = _network(images, self.width).cuda(), torch.tensor(self.rate / 25, device="cuda")
        optimiser = torch.optim.AdamW(
            net.parameters(), now, weight_decay=0.05, fused=True, capturable=True
        )
        batch, truth = images[:GPU_BATCH].clone(), labels[:GPU_BATCH].clone()

        def step() -> None:
            optimiser.zero_grad()
            with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
                loss = nn.functional.cross_entropy(net(batch), truth, label_smoothing=0.1)
            loss.backward()
            optimiser.step()

        (side := torch.cuda.Stream()).wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            step()  # the optimiser makes its state
            (graph := torch.cuda.CUDAGraph()).capture_begin()
            step()
            graph.capture_end()
        torch.cuda.current_stream().wait_stream(side)
        n_steps = len(X) // GPU_BATCH
        shares = np.interp(np.linspace(0, 1, self.epochs * n_steps), [0, 0.3, 1], [0.04, 1, 0])
        for epoch in (self.rate * shares).reshape(self.epochs, n_steps):
            order = torch.randperm(len(X), device="cuda").split(GPU_BATCH)
            for rows, step_rate in zip(order, epoch, strict=False):
                batch.copy_(_shifted(images[rows], self.shift))
                truth.copy_(labels[rows])
                now.fill_(step_rate)
                graph.replay()
        return torch.no_grad()(lambda X: net.eval()(_tensor(X, "cuda")).argmax(1).cpu().numpy())

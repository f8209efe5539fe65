"""The small CNN that a user would otherwise train."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

BATCH = 128


def _tensor(X: np.ndarray) -> torch.Tensor:
    images = torch.tensor(X).reshape(*X.shape[:3], -1).permute(0, 3, 1, 2) / 255
    return images.contiguous(memory_format=torch.channels_last)


def _shifted(images: torch.Tensor, most: int) -> torch.Tensor:
    """The whole batch by one random offset, which costs next to nothing."""
    return images.roll(torch.randint(-most, most + 1, (2,)).tolist(), (2, 3)) if most else images


def train(
    X: np.ndarray,
    y: np.ndarray,
    width: int,
    epochs: int,
    seed: int,
    rate: float = 0.01,
    shift: int = 0,
) -> Callable[[np.ndarray], np.ndarray]:
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    images, labels = _tensor(X), torch.tensor(y).long()
    side = (X.shape[1] - 4) // 4 - 1
    net = nn.Sequential(
        nn.Conv2d(images.shape[1], width, 5), nn.MaxPool2d(2), nn.BatchNorm2d(width), nn.ReLU(),
        nn.Conv2d(width, 2 * width, 3), nn.MaxPool2d(2), nn.BatchNorm2d(2 * width), nn.ReLU(),
        nn.Flatten(), nn.Linear(2 * width * side**2, 128), nn.BatchNorm1d(128), nn.ReLU(),
        nn.Linear(128, 10),
    ).to(memory_format=torch.channels_last)  # fmt: skip
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=epochs * -(-len(X) // BATCH)
    )
    for _ in range(epochs):
        for rows in torch.randperm(len(X)).split(BATCH):
            scores = net(_shifted(images[rows], shift))
            loss = nn.functional.cross_entropy(scores, labels[rows], label_smoothing=0.1)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

    @torch.no_grad()
    def predict(X: np.ndarray) -> np.ndarray:
        return torch.cat([net.eval()(part).argmax(1) for part in _tensor(X).split(1000)]).numpy()

    return predict

"""Teaches a small network to tell two spirals apart. Saves checkpoints, and resumes from them."""

import argparse
import math
import os
import signal
import sys
import threading
from pathlib import Path

import torch
from torch import nn

CHECKPOINT = Path("checkpoint.pt")
POINTS = 4096
BATCH = 64
EPOCHS_PER_CHECKPOINT = 25


def spirals() -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.arange(POINTS) % 2
    radius = 0.1 + torch.rand(POINTS)
    angle = 3 * math.pi * radius + math.pi * labels
    points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)
    return points + 0.02 * torch.randn(POINTS, 2), labels


def save(model: nn.Module, optimizer: torch.optim.Optimizer, epoch: int) -> None:
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epoch": epoch}
    # Renamed into place, so that a KILL cannot leave half of one.
    partial = CHECKPOINT.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(CHECKPOINT)
    # Tells Drover how little a preemption would lose.
    if marker := os.environ.get("DROVER_CHECKPOINT_FILE"):
        Path(marker).touch()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=200)
    epochs = parser.parse_args().epochs

    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())

    torch.manual_seed(0)
    points, labels = spirals()
    model = nn.Sequential(
        nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 2)
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)

    done = 0
    if CHECKPOINT.exists():
        saved = torch.load(CHECKPOINT)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["epoch"]
        print(f"resumed after epoch {done}")

    for epoch in range(done + 1, epochs + 1):
        for batch in torch.randperm(POINTS).split(BATCH):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(points[batch]), labels[batch])
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch} loss {loss.item():.4f}")

        if stopping.is_set():
            save(model, optimizer, epoch)
            print(f"saved a checkpoint after epoch {epoch}")
            return 128 + signal.SIGTERM
        if epoch % EPOCHS_PER_CHECKPOINT == 0 and epoch < epochs:
            save(model, optimizer, epoch)

    accuracy = (model(points).argmax(dim=1) == labels).float().mean().item()
    print(f"finished with accuracy {accuracy:.3f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

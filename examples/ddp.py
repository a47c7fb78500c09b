"""Fits a line with DistributedDataParallel. Each process sees only a part of the data.

drover run --nodes 2 --framework pytorch -- python3 ddp.py
sbatch ddp.sbatch
"""

import socket

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel


def main() -> None:
    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()
    inputs = torch.linspace(-1, 1, 16 * size).chunk(size)[rank].unsqueeze(1)
    # Each part is shifted, so processes that did not share gradients would find different lines.
    targets = 3 * inputs + 1 + (rank - (size - 1) / 2)

    model = DistributedDataParallel(torch.nn.Linear(1, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.4)
    for _ in range(100):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()

    weight, bias = (parameter.item() for parameter in model.parameters())
    print(f"rank {rank} of {size} on {socket.gethostname()}: y = {weight:.3f} x + {bias:.3f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()

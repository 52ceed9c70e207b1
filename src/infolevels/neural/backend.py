"""Where PyTorch computes, and how its global state is left as it was found."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


@contextmanager
def computing(n_threads: int) -> Iterator[None]:
    """Set PyTorch's threads and gradient mode for our work, and restore them afterwards."""
    previous = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    torch.set_flush_denormal(True)  # A solved problem's gradients underflow, which is slow.
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(previous)


def child_seed(seed: int, purpose: str) -> int:
    """Every use of randomness has its own seed, so a resumed run needs no generator's state."""
    return int(np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]).generate_state(1)[0])


def initialised(build: Callable[[], Network], seed: int, device: torch.device) -> Network:
    """Build a network from `seed`. Layers draw from the global generator, which is restored."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build().to(device, torch.float32)


def n_weights(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())

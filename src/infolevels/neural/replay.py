"""On CUDA, a step is captured as a graph and replayed: one launch in place of hundreds."""

import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Step = Callable[[], Tensor]

# The optimizer's state and the libraries' workspaces must exist before a capture.
WARM_UP_STEPS = 3


def is_replayed(device: torch.device) -> bool:
    return device.type == "cuda"


def repeatable(step: Step, generator: torch.Generator) -> Step:
    """A function that does what `step` does, as fast as the generator's device allows.

    A replay runs no Python. So `step` must issue the same operations, with the same shapes and
    scalars, every time, and move nothing to or from the host. Its tensors may be written to between
    calls, but not replaced. It may draw only from `generator`, which may be seeded again.
    """
    return _Replayed(step, generator) if is_replayed(generator.device) else step


class _Replayed:
    """Every call is one real step, those of the warm-up too."""

    def __init__(self, step: Step, generator: torch.Generator) -> None:
        self.step, self.generator = step, generator
        self.stream, self.last_step = _side_stream(generator.device), torch.cuda.Event()
        self.n_calls = 0

    def __call__(self) -> Tensor:
        # Graphs and events belong to the current device, which need not be the network's.
        with torch.cuda.device(self.generator.device):
            if self.n_calls == WARM_UP_STEPS:
                self.graph, self.output = self._capture()
            result = self._warm_up() if self.n_calls < WARM_UP_STEPS else self._replay()
            # One step in the queue keeps the device busy. More would hide time from the deadline.
            self.last_step.synchronize()
            self.last_step.record()
        self.n_calls += 1
        return result

    def _warm_up(self) -> Tensor:
        """On the capture's stream, since autograd ties each weight to the stream that used it."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            # The optimizer cannot know that its capture is still to come.
            warnings.filterwarnings("ignore", message=".*capturable=True")
            result = self.step()
        torch.cuda.current_stream().wait_stream(self.stream)
        return result

    def _capture(self) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        """This records a step without taking it."""
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(self.generator)
        # By default, CUDA calls in the caller's other threads would fail and spoil the capture.
        with torch.cuda.graph(graph, stream=self.stream, capture_error_mode="thread_local"):
            output = self.step()
        return graph, output

    def _replay(self) -> Tensor:
        self.graph.replay()
        return self.output.clone()  # The next replay writes over it.


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One for each device, since cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)

"""The GPU's kernels are tested in Triton's interpreter, or on CUDA with TRITON_INTERPRET=0."""

import os

import numpy as np
import pytest
import torch
from numpy.lib import NumpyVersion


@pytest.fixture(params=["cpu:0", "cuda"])
def device(request, monkeypatch):
    triton = pytest.importorskip("triton", reason="Triton is not installed; it is for Linux only")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no CUDA device")
    is_interpreted = os.environ["TRITON_INTERPRET"] == "1"
    if is_interpreted != (request.param == "cpu:0"):
        pytest.skip(
            f"the kernels run on {request.param} with TRITON_INTERPRET={int(not is_interpreted)}"
        )
    if is_interpreted:
        if NumpyVersion(triton.__version__) < "3.7.0" and NumpyVersion(np.__version__) >= "2.4.0":
            pytest.skip("before Triton 3.7, the interpreter's loops fail on this NumPy")
        # Its time goes by the number of programs, whatever their size.
        monkeypatch.setattr("infolevels._gpu.scores.MAX_SUBSETS_AT_ONCE", 1024)
        monkeypatch.setattr("infolevels._gpu.scores.MAX_CELLS_AT_ONCE", 2**16)
        from triton.runtime.interpreter import GridExecutor

        monkeypatch.setattr(GridExecutor, "__call__", checking_arguments(GridExecutor.__call__))
    return request.param


def checking_arguments(launch):
    """The interpreter takes NumPy's scalars, which a real launch refuses."""

    def checked(kernel, *arguments, **constants):
        for value in (*arguments, *constants.values(), *kernel.grid):
            assert type(value) in (torch.Tensor, int, float, bool), (kernel.fn.__name__, value)
            assert not isinstance(value, torch.Tensor) or value.is_contiguous()
        return launch(kernel, *arguments, **constants)

    return checked

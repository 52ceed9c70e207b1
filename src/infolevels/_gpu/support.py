"""Which devices the kernels run on."""

from functools import cache
from importlib.metadata import PackageNotFoundError, version

import torch

OLDEST_TRITON = (3, 3)
# Triton has int8 tensor-core products from Ampere on.
OLDEST_CAPABILITY = (8, 0)
# The rest is left for the sorts, and for whatever else the process holds.
USABLE_SHARE = 0.8
INTERPRETER_BYTES = 2**33


@cache
def usable_bytes(device: str) -> int:
    """0 if the kernels cannot run there. They run on the CPU only in Triton's interpreter."""
    try:
        if tuple(map(int, version("triton").split(".")[:2])) < OLDEST_TRITON:
            return 0
    except PackageNotFoundError:
        return 0
    import triton

    from infolevels._gpu.product_kernels import gather

    if not isinstance(gather, triton.JITFunction):
        return INTERPRETER_BYTES
    if torch.device(device).type != "cuda" or torch.version.hip is not None:
        return 0
    if torch.cuda.get_device_capability(device) < OLDEST_CAPABILITY:
        return 0
    try:
        triton.runtime.driver.active.get_current_target()
    except Exception:  # Triton builds its launcher with a C compiler, and fails in many ways.
        return 0
    return int(USABLE_SHARE * torch.cuda.get_device_properties(device).total_memory)

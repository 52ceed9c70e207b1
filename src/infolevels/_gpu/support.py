"""Which devices the kernels run on."""

from functools import cache

import torch

OLDEST_TRITON = (3, 3)
# Triton has int8 tensor-core products from Ampere on.
OLDEST_CAPABILITY = (8, 0)
# The rest is left for the sorts, and for whatever else the process holds.
USABLE_SHARE = 0.8
INTERPRETER_BYTES = 2**33


@cache
def obstacle(device: str) -> str | None:
    """Why the kernels cannot run there. They run on the CPU only in Triton's interpreter."""
    try:  # By import, since PyTorch's own builds and containers give the package other names.
        import triton
    except ImportError:
        return "Counting on a device needs Triton, which the gpu extra installs on Linux only."
    if tuple(map(int, triton.__version__.split(".")[:2])) < OLDEST_TRITON:
        return "Counting on a device needs Triton {}.{} or later.".format(*OLDEST_TRITON)

    from infolevels._gpu.product_kernels import gather

    if not isinstance(gather, triton.JITFunction):
        return None
    is_nvidia = torch.device(device).type == "cuda" and torch.version.hip is None
    if not is_nvidia or torch.cuda.get_device_capability(device) < OLDEST_CAPABILITY:
        return "Counting on a device needs an NVIDIA GPU from Ampere on."
    try:
        triton.runtime.driver.active.get_current_target()
    except Exception as error:  # Triton builds its launcher here, and fails in many ways.
        cause = str(error).partition("\n")[0][:120]
        return f"Triton could not start ({cause}). It needs a C compiler and Python's headers."
    return None


def usable_bytes(device: str) -> int:
    """0 if the kernels cannot run there."""
    if obstacle(device) is not None:
        return 0
    if torch.device(device).type != "cuda":
        return INTERPRETER_BYTES
    return int(USABLE_SHARE * torch.cuda.get_device_properties(device).total_memory)

"""Which PyTorch device to compute on. Import this only once PyTorch is known to be installed."""

import torch

from infolevels._core.errors import InputError


def choose_device(name: str, dtype: torch.dtype = torch.float32) -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.zeros(1, dtype=dtype, device=torch.device(name)).item()
    except Exception as error:  # Each back end that is absent fails in its own way.
        cause = str(error).splitlines()[0][:120]
        raise InputError(f'Cannot use device {name!r} ({cause}). Try "auto" or "cpu".') from error
    return torch.device(name)


def counting_device(name: str) -> str:
    """With its index, since other threads do not share the caller's current GPU."""
    return str(torch.zeros(1, device=choose_device(name, torch.float64)).device)

"""Which device to run on, and in what precision."""

import torch

from ..errors import InputError
from .precision import Precision


def pick_device(accelerator: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.backends.mps.is_available()}
    name = {"auto": "cuda" if available["cuda"] else "cpu", "gpu": "cuda"}.get(accelerator, accelerator)
    if not available.get(name):
        usable = ", ".join(kind for kind, present in available.items() if present)
        raise InputError(f"The accelerator {accelerator} is not available here. Choose from: auto, {usable}.")
    return torch.device(name)


def pick_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Return the floating-point type for `precision` on `device`.

    `auto` selects bf16 only where the hardware computes in it: emulated, it is far slower than fp32. `bf16` falls back
    to fp32 on a CPU for which oneDNN has no bf16 kernels.
    """
    if precision == "fp32" or (device.type == "cpu" and not _has_onednn_bf16()):
        return torch.float32
    return torch.bfloat16 if precision == "bf16" or _has_bf16(device) else torch.float32


def _has_onednn_bf16() -> bool:
    """Unlike the CPU's feature flags, this reflects a limit set by ONEDNN_MAX_CPU_ISA."""
    return bool(torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type != "cpu":
        return False
    return any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16", "bf16"))


def suits_onednn(device: torch.device) -> bool:
    """x86 CPUs with AVX2."""
    cpu = device.type == "cpu" and torch.backends.mkldnn.is_available()
    return cpu and bool(torch.cpu.get_capabilities().get("avx2"))

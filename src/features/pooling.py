"""How a sentence encoder reduces token states to one vector, as its sentence-transformers config specifies."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError, listed

POOLING_FILE = "1_Pooling/config.json"


def _compute_weighted_mean(states: torch.Tensor) -> torch.Tensor:
    weights = torch.arange(1, len(states) + 1, dtype=states.dtype, device=states.device)
    return weights @ states / weights.sum()


# By mode: its flag in the older config format, and its function of one window's states. With several flags set,
# sentence-transformers concatenates the vectors in this order.
MODES: dict[str, tuple[str, Callable[[torch.Tensor], torch.Tensor]]] = {
    "cls": ("pooling_mode_cls_token", lambda states: states[0]),
    "max": ("pooling_mode_max_tokens", lambda states: states.amax(0)),
    "mean": ("pooling_mode_mean_tokens", lambda states: states.mean(0)),
    "mean_sqrt_len_tokens": ("pooling_mode_mean_sqrt_len_tokens", lambda states: states.mean(0) * len(states) ** 0.5),
    "weightedmean": ("pooling_mode_weightedmean_tokens", _compute_weighted_mean),
    "lasttoken": ("pooling_mode_lasttoken", lambda states: states[-1]),
}
DEFAULT_MODES = ["mean"]


def read_pooling_modes(path: Path) -> list[str]:
    """Return the modes that the pooling config at `path` specifies, by `pooling_mode` or by one flag per mode."""
    try:
        settings = json.loads(path.read_bytes())
        value = settings.get("pooling_mode") or [mode for mode, (flag, _) in MODES.items() if settings.get(flag)]
        modes = [value] if isinstance(value, str) else list(value)
        is_valid = bool(modes) and all(mode in MODES for mode in modes)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InputError(f"The pooling config {path} cannot be read: {error}") from error
    if not is_valid:
        raise InputError(f"The pooling config {path} specifies {modes}. The supported modes are {listed(MODES, 6)}.")
    return modes


def get_pooling_modes(config: Any) -> list[str]:
    """Return the modes recorded in an encoder's `config`. An encoder with none recorded is mean-pooled."""
    return list(getattr(config, "sentence_pooling", DEFAULT_MODES))


def get_vector_width(config: Any) -> int:
    """Return the length of the vectors of the encoder with this `config`."""
    return int(config.hidden_size) * len(get_pooling_modes(config))


def pool_states(config: Any, windows: Iterable[torch.Tensor]) -> torch.Tensor:
    """Return one row per item of `windows`, each of shape (tokens, width), pooled as `config` specifies."""
    functions = [MODES[mode][1] for mode in get_pooling_modes(config)]
    return torch.stack([torch.cat([function(states.float()) for function in functions]) for states in windows])

"""What a sweep varies, from Hydra's overrides. Values stay as Hydra spells them, ready to be typed again."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep
from hydra.types import HydraContext

from ..errors import InputError

# The value of each option that varies.
Setting = dict[str, str]


@dataclass(frozen=True)
class Space:
    fixed: list[str]
    varied: dict[str, list[str] | IntervalSweep]
    # Seeds are repeats of each setting, never a thing to choose among. Empty where there is only one.
    seeds: list[str]

    @property
    def tunes(self) -> bool:
        """Whether settings compete, as against being separate questions such as other tickers or lag orders."""
        return any(key.lstrip("+").startswith(("model", "trainer")) for key in self.varied)

    @property
    def size(self) -> float:
        return math.prod(len(own) if isinstance(own, list) else math.inf for own in self.varied.values())

    def first(self) -> Setting:
        return {key: own[0] if isinstance(own, list) else str(own.start) for key, own in self.varied.items()}

    def grid(self) -> list[Setting]:
        choices = {key: values for key, values in self.varied.items() if isinstance(values, list)}
        if endless := self.varied.keys() - choices.keys():
            raise InputError(f"{min(endless)} is an interval, which needs a search: add hydra.sweeper.n_trials=20.")
        return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]

    def to_fetch(self) -> list[Setting]:
        """Enough settings to name every file and encoder. A number names neither."""
        named = {key: own for key, own in self.varied.items() if isinstance(own, list) and not _is_number(own[0])}
        return [self.first() | setting for setting in Space([], dict(named), []).grid()]

    def sound[Found](self, check: Callable[[Setting], Found]) -> list[Found]:
        """What the check finds for each setting `to_fetch` that passes it. If none does, the first one's fault."""
        found, errors = [], []
        for setting in self.to_fetch():
            try:
                found.append(check(setting))
            except InputError as error:
                errors.append(error)
        if not found:
            raise errors[0]
        return found

    def overrides(self, setting: Setting) -> list[str]:
        return [*self.fixed, *(f"{key}={value}" for key, value in setting.items())]

    def runs(self, setting: Setting) -> list[list[str]]:
        own = self.overrides(setting)
        return [[*own, f"seed={seed}"] for seed in self.seeds] or [own]


def _is_number(text: str) -> bool:
    return not text.strip("0123456789.e-")


def read_space(params: Mapping[str, Any] | None, arguments: Sequence[str], context: HydraContext) -> Space:
    """The command line overrides the config's space, key by key. `null` takes a key out of the config's."""
    lines = [*(f"{key}={value}" for key, value in (params or {}).items() if value is not None), *arguments]
    parsed = OverridesParser.create(context.config_loader).parse_overrides(lines)
    space = Space([], {}, [])
    for override in {override.get_key_element().lstrip("+"): override for override in parsed}.values():
        key, value = override.get_key_element(), override.value()
        if not override.is_sweep_override():
            space.fixed.append(str(override.input_line))
        elif key.lstrip("+") == "seed":
            if isinstance(value, IntervalSweep):
                raise InputError("Seeds are listed, as in seed=0,1,2: a search over them would only find a lucky one.")
            space.seeds.extend(dict.fromkeys(override.sweep_string_iterator()))
        elif isinstance(value, IntervalSweep):
            space.varied[key] = value
        else:
            space.varied[key] = list(dict.fromkeys(override.sweep_string_iterator()))
    return space

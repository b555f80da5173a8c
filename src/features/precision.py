"""The precisions that a user can ask for."""

from typing import Literal

from ..errors import InputError

Precision = Literal["auto", "fp32", "bf16"]

# Lightning's spellings are taken too.
PRECISIONS: dict[str, Precision] = {
    "auto": "auto", "fp32": "fp32", "32": "fp32", "32-true": "fp32", "bf16": "bf16", "bf16-mixed": "bf16",
}  # fmt: skip


def read_precision(name: str | int) -> Precision:
    if str(name) not in PRECISIONS:
        raise InputError(f"The precision is auto, fp32 or bf16, not {name}.")
    return PRECISIONS[str(name)]

"""Opening a saved model, with nothing of its author's executed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ..contracts import Predictor
from ..errors import InputError
from .checksums import verify_checksums
from .folder import CARD, read_json

# By the method that makes a class one of that kind.
OUR_PACKAGES = {"load": "tonecast.models.", "read": "tonecast.datamodules."}
PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
ADVICE = "If you trust whoever made it, pass trust=true."


def check_trusted(name: str, method: str, trust: bool) -> None:
    if not trust and not str(name).startswith(OUR_PACKAGES[method]):
        raise InputError(f"The run serves {name}, which is not one of Tonecast's models. {ADVICE}")


def import_class(name: str, method: str, trust: bool) -> Any:
    check_trusted(name, method, trust)
    module, _, kind = str(name).rpartition(".")
    try:
        found = getattr(import_module(module), kind)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The run serves {name}, which cannot be imported ({error}). See --config-dir.") from error
    if not (isinstance(found, type) and found.__module__ == module and hasattr(found, method)):
        raise InputError(f"The run serves {name}, which is not one of Tonecast's models.")
    return found


def verify_model(model_directory: Path, include_json: bool = True) -> None:
    """Raise InputError if `model_directory` holds a saved model whose files differ from their checksums."""
    if (path := model_directory / CARD).is_file():
        with whole(path):
            verify_checksums(model_directory, read_json(path), include_json)


def verify_encoder(path: Path) -> None:
    """Verify the saved model, if any, that the encoder directory `path` belongs to: RUN, RUN/model or its encoder/.

    JSON files are exempt: users edit an encoder's config.json, and corrupt JSON fails to parse.
    """
    for directory in (path / "model", path, *([path.parent] if path.name == "encoder" else [])):
        verify_model(directory, include_json=False)


def open_predictor(folder: Path, accelerator: str, precision: str | None, trust: bool) -> Predictor:
    with whole(folder):
        kind: type[Predictor] = import_class(read_json(folder / CARD)["class"], "load", trust)
        for path in () if trust else folder.rglob("*"):
            if path.suffix.lower() in PICKLES:
                raise InputError(f"{path} is a pickle, which no model of Tonecast's holds. {ADVICE}")
        verify_model(folder)
        return kind.load(folder, accelerator, precision)


@contextmanager
def whole(path: Path) -> Iterator[None]:
    """Each library has errors of its own for a file that is cut short or missing."""
    try:
        yield
    except InputError, MemoryError, ImportError:
        raise
    except Exception as error:
        raise InputError(f"{path} is missing or damaged, so the run is not whole ({error!r:.200}).") from error

"""What makes two runs the same run: their settings, their inputs and the code."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from ..errors import listed
from ..ledger import checksum, digest

# Every distribution whose version can change a result, including indirect and optional dependencies.
LIBRARIES = (
    "tonecast",
    # Models and statistics
    "torch", "pytorch-lightning", "transformers", "safetensors", "scikit-learn", "lightgbm", "statsmodels", "scipy",
    "numba", "llvmlite", "pandas", "numpy",
    # Tokenization and sentence splitting
    "tokenizers", "sentencepiece", "sentencex", "regex",
    # File parsing, dates and calendars
    "pyarrow", "python-calamine", "orjson", "lxml", "pypdfium2", "chardet", "exchange-calendars", "python-dateutil",
    "tzdata",
    # Audio
    "torchaudio", "librosa", "soundfile", "soxr", "praat-parselmouth", "rapidfuzz", "num2words",
)  # fmt: skip
# These say where and how a run is carried out, so a stopped run may go on with others.
ARRANGEMENTS = {
    "run_dir",
    "fresh",
    "prepare",
    "trust",
    "logger",
    "objective",
    "data_root",
    "data.root",
    "data.accelerator",
} | {f"trainer.{key}" for key in ("accelerator", "devices", "num_nodes", "strategy", "checkpoint_seconds")}

Identity = dict[str, dict[str, Any]]


def source_digest(package: Path) -> str:
    return digest([checksum(path) for path in sorted(package.rglob("*")) if path.suffix in (".py", ".j2", ".toml")])


# Taken on import: a later edit does not change the code that this process runs.
SOURCE = source_digest(Path(__file__).parents[1])


def library_versions() -> dict[str, str]:
    """Return the version of each of LIBRARIES that is installed."""
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The options that affect results, by their dotted names."""
    return dict(sorted(_flat(config, "", config["trainer"])))


def _flat(section: Mapping[str, Any], prefix: str, trainer: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        # A model's copy of the trainer section says nothing new.
        if (name := f"{prefix}{key}") in ARRANGEMENTS or (prefix and value == trainer):
            continue
        if isinstance(value, Mapping) and value:
            yield from _flat(value, f"{name}.", trainer)
        else:
            yield name, value


def identify(config: Mapping[str, Any], inputs: Mapping[str, str], components: Iterable[object]) -> Identity:
    """`inputs` stand in for the options that named them: a file is known by its contents, not by where it lies."""
    # A minor release of Python can change its Unicode tables and the csv and random modules.
    code = {"source": SOURCE, "python": f"{sys.version_info.major}.{sys.version_info.minor}"} | library_versions()
    for module in sorted({type(component).__module__ for component in components}):
        if not module.startswith("tonecast.") and (path := getattr(sys.modules[module], "__file__", None)):
            code[module] = digest(checksum(Path(path)))
    return {
        "settings": {name: value for name, value in settings(config).items() if name not in inputs},
        "inputs": dict(sorted(inputs.items())),
        "code": code,
    }


def difference(held: Identity, wanted: Identity) -> str:
    """In words, or empty where there is none."""

    def changed(part: str) -> list[str]:
        names = held[part].keys() | wanted[part].keys()
        return sorted(name for name in names if held[part].get(name) != wanted[part].get(name))

    inputs = changed("inputs")
    options = sorted(set(changed("settings")) - set(inputs), key=lambda name: (name.count("."), name))
    parts = [
        *(f"{name} ({held['settings'].get(name)} there, {wanted['settings'].get(name)} here)" for name in options),
        *(f"the files of {name}" for name in inputs),
        *([f"the code ({listed(code)})"] if (code := changed("code")) else []),
    ]
    return listed(parts)

"""Finding and opening Hugging Face encoders."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForPreTraining,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)
from transformers.utils import logging

from ..console import console
from ..errors import InputError, listed
from ..ledger import folder_digest

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BY_LANGUAGE = {"en": "intfloat/e5-small-v2", "zh": "google-bert/bert-base-chinese"}
ROBERTA_KIN = ("roberta", "camembert", "mpnet", "longformer")
# Beside its config, a whole encoder has one file of each group.
PARTS = (
    ("tokenizer_config.json",),
    ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model", "spm.model"),
    ("model.safetensors", "pytorch_model.bin"),
)


def default_encoder(language: str) -> str:
    return BY_LANGUAGE.get(language, MULTILINGUAL)


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports a new classification head as if it were a fault, and draws bars for instant work."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, options: make(*args, **{**options, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def _in_cache(name: str, file: str) -> Path | None:
    try:
        found = None if Path(name).is_dir() else try_to_load_from_cache(name, file)
    except ValueError:
        # A path, which is no name on the Hub.
        return None
    return Path(found) if isinstance(found, str) else None


def fingerprint(name: str) -> str:
    """Which files an opened encoder stands for: a folder's contents, or the Hub's commit."""
    config = _in_cache(name, "config.json")
    return f"{name}@{config.parent.name[:12]}" if config else folder_digest(Path(location(name)))


def location(name: str) -> str:
    """Asking the Hub about a whole copy would stall a node with no network, and could change the encoder mid-run."""
    for folder in (Path(name).expanduser() / "model", Path(name).expanduser()):
        if (folder / "config.json").is_file():
            return str(folder)
    config = _in_cache(name, "config.json")
    whole = config is not None and all(any((config.parent / file).exists() for file in group) for group in PARTS)
    return str(config.parent) if config and whole else name


def find_optional_file(name: str, file: str) -> Path | None:
    """Return the path of `file` in the loaded encoder `name`, or None if it has none.

    The Hub is queried at most once per commit, because its cache also records that a file does not exist.
    """
    config = _in_cache(name, "config.json")
    path = (config.parent if config else Path(location(name))) / file
    if path.is_file():
        return path
    if config is None or try_to_load_from_cache(name, file) is not None:
        return None
    try:
        return Path(hf_hub_download(name, file, revision=config.parent.name))
    except RemoteEntryNotFoundError:
        return None
    except LocalEntryNotFoundError, HfHubHTTPError:
        console.print(f"{name} is used without {file}, which is not cached and cannot be requested from the Hub.")
        return None


def open_pretrained(kind: Any, name: str, option: str = "model.encoder", **options: Any) -> Any:
    # For a repository with only .bin weights, transformers would ask an online service to convert them.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    try:
        with quietly():
            return kind.from_pretrained(location(name), trust_remote_code=False, **options)
    except Exception as error:
        # The Hub, the tokenizers and the weights each have their own, for a broken download or a damaged file.
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise InputError(
            f"The encoder {name} cannot be loaded. It must be a model on the Hugging Face Hub that this machine can "
            f"reach, or a folder that holds one ({option}=NAME). {cause}"
        ) from error


def open_config(name: str) -> Any:
    config = open_pretrained(AutoConfig, name)
    # A config may name a kernel on the Hub, which is code.
    config._attn_implementation = None
    return config


def is_classifier(config: Any) -> bool:
    return config.num_labels > 1 and any("SequenceClassification" in name for name in config.architectures or [])


def open_tokenizer(name: str, for_training: bool) -> Any:
    tokenizer = open_pretrained(AutoTokenizer, name)
    # bert-base-chinese keeps case yet has no capitals in its vocabulary, so ST, CEO and A股 would all be unknown.
    cased = getattr(tokenizer, "do_lower_case", True) is False
    if for_training and cased and tokenizer.tokenize("A") == [tokenizer.unk_token]:
        return open_pretrained(AutoTokenizer, name, do_lower_case=True)
    return tokenizer


def first_position(config: Any) -> int:
    """RoBERTa and its kin number their positions from just past the padding id."""
    return int(config.pad_token_id) + 1 if any(kin in config.model_type for kin in ROBERTA_KIN) else 0


def longest_input(config: Any, tokenizer: Any) -> int:
    """Some tokenizers state no limit."""
    return int(
        min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512) - first_position(config))
    )


def save(network: Any, tokenizer: Any, folder: Path) -> None:
    with quietly():
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def open_network(name: str, config: Any, new_head: bool = False) -> Any:
    """Weights that the files lack would be random, which only a new head may be."""
    return _open_weights(AutoModelForSequenceClassification, name, config, new_head)[0]


def open_headless(name: str) -> Any:
    return _open_weights(AutoModel, name, open_config(name), new_head=True)[0]


def open_for_pretraining(name: str) -> tuple[Any, bool]:
    """And whether its files had the head for hidden words, which encoders of sentences leave out."""
    network, new = _open_weights(AutoModelForPreTraining, name, open_config(name), new_head=True)
    return network, not any("dense" in key and ("predictions" in key or "lm_head" in key) for key in new)


def is_headless(network: Any) -> bool:
    return network.base_model is network


def _open_weights(kind: Any, name: str, config: Any, new_head: bool) -> tuple[Any, list[str]]:
    """In fp32 whatever it was saved in, with the names of the weights that are new."""
    options = {"config": config, "dtype": "float32", "ignore_mismatched_sizes": True, "output_loading_info": True}
    network, loaded = open_pretrained(kind, name, **options)
    lacking = new = sorted({*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])})
    if new_head:
        body = "" if is_headless(network) else network.base_model_prefix
        lacking = [key for key in lacking if key.startswith(body) and "pooler" not in key]
    if lacking:
        raise InputError(f"The files of {name} do not fit its config: they lack {listed(lacking, 3)}.")
    network.name_or_path = name
    return network, new

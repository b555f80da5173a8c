"""A vector for each sentence of a document, from the shared encoder path and cached by content."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ..cache import cached, content_key
from ..console import console
from . import encoders
from .hardware import pick_device
from .packing import within_budget
from .pooling import DEFAULT_MODES, POOLING_FILE, get_pooling_modes, get_vector_width, read_pooling_modes
from .precision import read_precision
from .scoring import Scorer
from .tokens import Windower, check_readable

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
# These are known to be mean-pooled, so a cached copy needs no request to the Hub.
MEAN_POOLED_ENCODERS = (ENGLISH, encoders.MULTILINGUAL)
# Encoded and cached together, so that a run which is stopped loses about a minute.
SENTENCES_AT_ONCE = 20_000


def default_sentence_encoder(language: str) -> str:
    return ENGLISH if language == "en" else encoders.MULTILINGUAL


class SentenceEncoder:
    """A sentence's last hidden states, pooled as the encoder `name` specifies and scaled to unit length."""

    def __init__(self, name: str | Path, accelerator: str, precision: str) -> None:
        self._name = name = str(name)
        self._device, self.precision = pick_device(accelerator), read_precision(precision)
        self._network = encoders.open_headless(name)
        if name not in MEAN_POOLED_ENCODERS and (path := encoders.find_optional_file(name, POOLING_FILE)):
            # As part of the config, the modes reach other ranks and are saved with the encoder.
            self._network.config.sentence_pooling = read_pooling_modes(path)
        self._pooling_modes = get_pooling_modes(self._network.config)
        tokenizer = encoders.open_tokenizer(name, for_training=False)
        self._windower = Windower(tokenizer, encoders.longest_input(self._network.config, tokenizer))
        self.width = get_vector_width(self._network.config)
        self._saved: Path | None = None

    def save(self, folder: Path) -> None:
        """Each fold's model holds the encoder, so later copies are hard links where the file system has them."""
        if self._saved:
            with suppress(OSError):
                shutil.copytree(self._saved, folder, copy_function=os.link)
                return
        encoders.save(self._network, self._windower.tokenizer, folder)
        self._saved = folder

    @property
    def fingerprint(self) -> str:
        suffix = "" if self._pooling_modes == DEFAULT_MODES else f" ({'+'.join(self._pooling_modes)} pooling)"
        return encoders.fingerprint(self._name) + suffix

    def check(self, sentences: Sequence[str]) -> None:
        check_readable(sentences, self._windower(sentences), self._name)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._network, self._device, self.precision)

    @cached_property
    def _key(self) -> str:
        """From what it computes, so that the copy in a run's model/ shares the original's cache."""
        weights = hashlib.sha256()
        for name, tensor in sorted(self._network.state_dict().items()):
            if "pooler" not in name:
                weights.update(tensor.cpu().contiguous().numpy().data)
        tokenizer = self._windower.tokenizer
        reading = sorted(tokenizer.get_vocab().items()), tokenizer.tokenize("Año A"), self._windower.max_length
        return content_key(weights.hexdigest(), reading, self._pooling_modes, self._scorer.precision)

    def __call__(self, documents: Sequence[Sequence[str]]) -> list[np.ndarray]:
        keys = [content_key(self._key, *sentences) for sentences in documents]
        return cached("sentences", keys, lambda places: self._announced([documents[place] for place in places]))

    def _announced(self, documents: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        if (count := sum(map(len, documents))) > SENTENCES_AT_ONCE / 4:
            console.print(f"Encoding {count:,} sentences. Later runs will find them in the cache.")
        return self.encode(documents)

    def encode(self, documents: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """With no cache."""
        lengths = list(map(len, documents))
        for part in within_budget(lengths, SENTENCES_AT_ONCE):
            which, distinct = pd.factorize(np.array([each for own in documents[part] for each in own], dtype=object))
            tokenised = self._windower(distinct.tolist())
            check_readable(distinct.tolist(), tokenised, self._name)
            vectors = self._scorer(tokenised.windows)
            # Half precision halves the cache, and rounds far less than the encoder's own fast path.
            unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
            yield from np.split(unit[which], np.cumsum(lengths[part])[:-1])

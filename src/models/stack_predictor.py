"""A fitted stack: scoring, explaining, saving and opening. It needs neither Lightning nor the solver."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from ..contracts import Table
from ..features.precision import Precision
from ..features.text_vectors import GaussianMap, vector_maker
from ..features.vectors import SentenceEncoder
from ..ledger import Ledger
from ..readers.labels import OTHER
from .outputs import class_table
from .stack_views import ENCODER, Texts, Views, kind_of

MetaInput = Literal["logit", "probability"]

META = "meta"
SETTINGS, WEIGHTS = "stack.json", "stack.safetensors"
# Of the usual share of known words. A text with less is in another language, or too short for heads that count terms.
FEWEST_KNOWN = 0.3
TERMS_SHOWN = 10
TEXTS_AT_ONCE = 5000


@dataclass(frozen=True)
class Head:
    penalty: str
    cost: float
    threshold: float


@dataclass(frozen=True)
class Reading:
    """How texts are read."""

    language: str
    stop_words: Sequence[str]
    meta_input: MetaInput
    precision: Precision


def logits(design: Any, weights: np.ndarray) -> np.ndarray:
    return np.asarray(design @ weights[:-1] + weights[-1])


def meta_design(heads: Mapping[str, np.ndarray], meta_input: MetaInput) -> np.ndarray:
    stacked = np.column_stack(list(heads.values()))
    return stacked if meta_input == "logit" else np.asarray(expit(stacked))


@dataclass(frozen=True)
class StackPredictor:
    reading: Reading
    views: Views
    heads: Mapping[str, Head]
    weights: Mapping[str, np.ndarray]
    encoder: SentenceEncoder | None
    # A run meets its texts again. A served model would only fill the disk.
    cache: bool
    roles = ("text",)

    def _scores(self, texts: pd.Series) -> pd.DataFrame:
        """Each head's probability, and the share of `known` words."""
        which, distinct = pd.factorize(texts)
        encode = vector_maker(self.encoder, self.reading.language, self.cache)
        parts = [pd.DataFrame(columns=[*self.heads, "known"], dtype=float)]
        for start in range(0, len(distinct), TEXTS_AT_ONCE):
            own = distinct[start : start + TEXTS_AT_ONCE].tolist()
            read = Texts.read(own, self.views.vocabularies, frozenset(self.reading.stop_words), encode)
            found = {name: logits(design, self.weights[name]) for name, design in self.views.designs(read).items()}
            found[META] = logits(meta_design(found, self.reading.meta_input), self.weights[META])
            parts.append(expit(pd.DataFrame(found)).assign(known=read.known_share))
        return pd.concat(parts).iloc[which].set_axis(texts.index)

    def _table(self, head: str, scores: pd.DataFrame) -> pd.DataFrame:
        chance = scores[head].to_numpy()
        table = class_table(np.c_[chance, 1 - chance], ["positive", OTHER], scores.index)
        called = np.where(chance > self.heads[head].threshold, "positive", OTHER)
        return table.assign(prediction=pd.array(called, dtype="str"))

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        scores = self._scores(rows["text"])
        table, foreign = self._table(META, scores), scores["known"] < FEWEST_KNOWN * self.views.usually_known
        if foreign.any():
            fate = "the encoder's head alone scored them" if self.encoder else "their scores say little"
            ledger.note(f"The stack knows few of the words of {foreign.sum():,} of {len(rows):,} texts, so {fate}.")
        if self.encoder:
            return table.mask(foreign, self._table(ENCODER, scores), axis=0)
        return table.assign(unread=foreign.astype("boolean"))

    def predict_heads(self, rows: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
        scores = self._scores(rows["text"])
        return {name: self._table(name, scores) for name in self.views.names}

    def explain(self) -> Sequence[Table]:
        heads = pd.DataFrame({"head": name} | asdict(head) for name, head in self.heads.items())
        heads["weight_in_meta"] = np.append(self.weights[META][:-1], np.nan)
        driving = [self._driving(name) for name in self.views.names if name != ENCODER]
        terms = pd.concat(driving, ignore_index=True) if driving else pd.DataFrame(columns=["head", "toward", "terms"])
        return [
            Table("heads", "The served stack's heads. cost is C: the higher, the weaker the penalty.", heads),
            Table("terms", "The terms with the largest coefficients in each head, largest first.", terms, quotes=True),
        ]

    def _driving(self, name: str) -> pd.DataFrame:
        weights = pd.Series(self.weights[name][:-1], index=self.views.vocabularies[kind_of(name)])
        sides = {"optimistic": weights[weights > 0], OTHER: -weights[weights < 0]}
        return pd.DataFrame(
            {"head": name, "toward": side, "terms": ", ".join(own.nlargest(TERMS_SHOWN).index)}
            for side, own in sides.items()
        )

    def save(self, folder: Path) -> None:
        settings = {
            "reading": asdict(self.reading),
            "usually_known": self.views.usually_known,
            "heads": {name: asdict(head) for name, head in self.heads.items()},
            "vocabularies": {kind: terms.tolist() for kind, terms in self.views.vocabularies.items()},
        }
        (folder / SETTINGS).write_text(json.dumps(settings))
        arrays = {f"heads.{name}": own for name, own in self.weights.items()}
        arrays |= {f"idf.{kind}": own for kind, own in self.views.idf.items()}
        if self.encoder and self.views.kernel:
            self.encoder.save(folder / ENCODER)
            arrays |= vars(self.views.kernel)
        save_file({name: np.ascontiguousarray(own) for name, own in arrays.items()}, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved, arrays = json.loads((folder / SETTINGS).read_text()), load_file(folder / WEIGHTS)
        reading, heads = Reading(**saved["reading"]), {name: Head(**own) for name, own in saved["heads"].items()}
        encoder = kernel = None
        if ENCODER in heads:
            encoder = SentenceEncoder(folder / ENCODER, accelerator, precision or reading.precision)
            kernel = GaussianMap(arrays["landmarks"], arrays["whitening"])
        vocabularies = {kind: pd.Index(terms, dtype="str") for kind, terms in saved["vocabularies"].items()}
        idf = {kind: arrays[f"idf.{kind}"] for kind in vocabularies}
        views = Views([name for name in heads if name != META], vocabularies, idf, kernel, saved["usually_known"])
        return cls(reading, views, heads, {name: arrays[f"heads.{name}"] for name in heads}, encoder, cache=False)

"""The baseline that referees ask for: counts of positive and negative words (Loughran and McDonald, 2011)."""

import json
import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ..contracts import Data, FitContext, Fold
from ..errors import InputError
from ..features.words import words_of
from ..ledger import Ledger, digest
from ..readers.labels import POLARITIES
from ..readers.paths import Given, find_files
from ..readers.word_lists import read_word_list
from .outputs import class_table, classes_of

# Their rule: one of these in the three words before a positive word makes it negative.
NEGATIONS = {"no", "not", "none", "neither", "never", "nobody"}
NEGATION_REACH = 3
FEWEST_WITH_A_WORD = 0.01


@dataclass(frozen=True)
class WordCounter:
    positive: list[str]
    negative: list[str]
    classes: list[str]
    # The chance of each class where the tone is below, at and above zero.
    chances: list[list[float]]
    roles = ("text",)

    @cached_property
    def _signs(self) -> dict[str, int]:
        return dict.fromkeys(self.positive, 1) | dict.fromkeys(self.negative, -1)

    @cached_property
    def _chinese(self) -> re.Pattern[str]:
        """Its words are not set apart by spaces, so they are looked for, the longest first."""
        words = sorted((word for word in self._signs if re.match("[\u4e00-\u9fff]", word)), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, words)) or "(?!)")

    def hits(self, text: str) -> list[int]:
        words = words_of(self._chinese.sub(" ", text))
        return [self._signs[word] for word in self._chinese.findall(text)] + [
            -1 if NEGATIONS.intersection(words[max(place - NEGATION_REACH, 0) : place]) else self._signs[word]
            for place, word in enumerate(words)
            if word in self._signs
        ]

    def tone(self, texts: pd.Series) -> np.ndarray:
        """Positive less negative words, over both."""
        which, distinct = pd.factorize(texts)
        return np.asarray(np.take([sum(own) / max(len(own), 1) for own in map(self.hits, distinct)], which))

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        tone = self.tone(rows["text"])
        chances = np.array(self.chances)[np.sign(tone).astype(int) + 1]
        return class_table(chances, self.classes, rows.index).assign(score=tone)

    def save(self, folder: Path) -> None:
        (folder / "word_list.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        return cls(**json.loads((folder / "word_list.json").read_text()))


@dataclass(frozen=True)
class WordList:
    """The options are described in conf/model/word_list.yaml."""

    file: Given

    @cached_property
    def _counter(self) -> WordCounter:
        if self.file is None:
            raise InputError(
                "The word list needs its file, as model.file=PATH or baselines.word_list.file=PATH. Loughran and "
                "McDonald's master dictionary is at https://sraf.nd.edu."
            )
        words = read_word_list(next(iter(find_files(self.file, "The word list").values())))
        return WordCounter(words["positive"], words["negative"], list(POLARITIES), np.eye(3).tolist())

    def fetch(self) -> dict[str, str]:
        return {"file": digest(asdict(self._counter))}

    def learns(self, fold: Fold) -> bool:
        return not fold.train.empty

    def check(self, fold: Fold) -> None:
        texts = fold.unseen["text"][-2000:]
        if len(texts) >= 100 and np.mean([bool(self._counter.hits(text)) for text in texts]) < FEWEST_WITH_A_WORD:
            raise InputError(f"Hardly a text has any word of {self.file}. Give a list in the texts' language.")

    def fit(self, data: Data, fold: Fold, context: FitContext) -> WordCounter:
        """Labels only say how sure each sign is, and which class a tie goes to. The score is the tone itself."""
        if not self.learns(fold):
            return self._counter
        classes, signs = classes_of(fold), np.sign(self._counter.tone(fold.train["text"]))
        counts = 1 + pd.crosstab(signs, fold.train["target"]).reindex([-1, 0, 1], columns=classes, fill_value=0)
        return replace(self._counter, classes=classes, chances=counts.div(counts.sum(axis=1), axis=0).values.tolist())

"""The baseline that an encoder has to beat: a linear SVM on TF-IDF of words and characters."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import FeatureUnion
from sklearn.svm import LinearSVC

from ..console import progress
from ..contracts import Data, FitContext, Fold
from ..errors import InputError
from ..features.words import WORD
from ..ledger import Ledger
from ..readers.mentions import as_read, text_roles
from ..stats.calibration import fit_temperature
from .outputs import class_table, classes_of, codes, require_labels, with_validation

MOST_FOREIGN = 0.5

# Runs of characters catch the stems of words.
VIEWS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": WORD},
    "characters": {"analyzer": "char_wb", "ngram_range": (1, 4), "max_features": 300_000},
}


def _foreign_share(texts: Iterable[str], known: Container[str]) -> float:
    letters = {letter: count for letter, count in Counter("".join(texts).lower()).items() if letter.isalpha()}
    return sum(count for letter, count in letters.items() if letter not in known) / max(sum(letters.values()), 1)


def _views(vocabularies: Mapping[str, list[str]]) -> FeatureUnion:
    return FeatureUnion([
        (name, TfidfVectorizer(sublinear_tf=True, vocabulary=vocabularies.get(name), **options))
        for name, options in VIEWS.items()
    ])  # fmt: skip


@dataclass(frozen=True)
class LinearClassifier:
    views: FeatureUnion
    weights: np.ndarray
    bias: np.ndarray
    classes: list[str]
    roles: tuple[str, ...]

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        which, texts = pd.factorize(as_read(rows, self.roles))
        if _foreign_share(texts, dict(self.views.transformer_list)["characters"].vocabulary_) > MOST_FOREIGN:
            ledger.note("The SVM has never seen most of these texts' letters, so its scores for them say nothing.")
        logits = self.views.transform(texts) @ self.weights + self.bias if len(texts) else self.weights[:0]
        return class_table(softmax(logits, axis=1)[which], self.classes, rows.index)

    def save(self, folder: Path) -> None:
        views = dict(self.views.transformer_list)
        terms = {name: view.get_feature_names_out().tolist() for name, view in views.items()}
        (folder / "terms.json").write_text(json.dumps({"classes": self.classes, "terms": terms, "roles": self.roles}))
        arrays = {"weights": self.weights, "bias": self.bias} | {name: view.idf_ for name, view in views.items()}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / "svm.safetensors")

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved, arrays = json.loads((folder / "terms.json").read_text()), load_file(folder / "svm.safetensors")
        views = _views(saved["terms"])
        for name, view in views.transformer_list:
            view.idf_ = arrays[name]
        return cls(views, arrays["weights"], arrays["bias"], saved["classes"], tuple(saved["roles"]))


@dataclass(frozen=True)
class TfidfSvm:
    """Chosen on validation rows: the cost, whether runs of characters help, and the temperature of the margins."""

    costs: Annotated[list[PositiveFloat], Field(min_length=1)]

    def learns(self, fold: Fold) -> bool:
        return True

    def check(self, fold: Fold) -> None:
        require_labels(fold)
        if (share := _foreign_share(fold.predict["text"], set("".join(fold.train["text"]).lower()))) > MOST_FOREIGN:
            raise InputError(
                f"The SVM cannot read the news: {share:.0%} of its letters are in none of the labelled texts. "
                "Give labelled texts in the news's language."
            )

    def fit(self, data: Data, fold: Fold, context: FitContext) -> LinearClassifier:
        fold = with_validation(fold)
        classes, views, roles, candidates = classes_of(fold), _views({}), text_roles(fold.train), []
        with progress("Fitting the SVM", 2 * len(self.costs)) as advance:
            train, val = views.fit_transform(as_read(fold.train, roles)), views.transform(as_read(fold.val, roles))
            words_only = len(dict(views.transformer_list)["words"].vocabulary_)
            for cost, width in product(self.costs, (words_only, train.shape[1])):
                svm = LinearSVC(C=cost, class_weight="balanced", random_state=context.seed)
                svm.fit(train[:, :width], codes(fold.train, classes))
                weights, bias = np.pad(svm.coef_.T, [(0, train.shape[1] - width), (0, 0)]), svm.intercept_
                if len(classes) == 2:
                    weights, bias = np.hstack([-weights, weights]), np.hstack([-bias, bias])
                temperature, loss = fit_temperature(val @ weights + bias, codes(fold.val, classes))
                fitted = LinearClassifier(views, weights / temperature, bias / temperature, classes, roles)
                candidates.append((loss, fitted))
                advance(1)
        return min(candidates, key=lambda candidate: candidate[0])[1]

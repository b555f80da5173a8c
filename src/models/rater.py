"""Learners on ratios, on topics and on both: as a table of classifiers, or stacked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression

from ..contracts import Data, FitContext, Fold
from ..errors import InputError, listed
from ..features.topics import Topics
from ..readers.grades import LETTERS
from ..stats.splits import stratified_folds
from .learners import Learner, classified, regressed
from .rater_blocks import ENCODER, RATIOS, Blocks, Ratios, joined, method_of, places_of, present
from .rater_predictor import Blend, Head, RaterPredictor
from .rater_topics import describe_topics

if TYPE_CHECKING:
    from ..features.vectors import SentenceEncoder

Block = Annotated[str, Field(pattern=r"^(ratios|(lsa|lda|encoder)(:.+)?)$")]

# The pull of a blend's weights towards equal ones, in rows' worth of evidence per row.
SHRINKAGE = 0.05


@dataclass(frozen=True)
class Rater:
    """The options are described in conf/model/rater.yaml."""

    learners: Annotated[list[Learner], Field(min_length=1)]
    inputs: dict[str, Annotated[list[Block], Field(min_length=1)] | None]
    stacked: bool
    served: list[str]
    topics: PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)]
    terms: PositiveInt
    near: list[str]
    encoder: str | None
    language: str
    inner_folds: Annotated[int, Field(ge=2)]
    trainer: dict[str, Any]

    def __post_init__(self) -> None:
        if self.stacked and "bayes" in self.learners:
            raise InputError("a stack regresses on the notch, which bayes cannot.")

    def learns(self, fold: Fold) -> bool:
        return True

    @cached_property
    def _encoder(self) -> SentenceEncoder | None:
        if not any(method_of(block) == ENCODER for own in self.inputs.values() for block in own or []):
            return None
        # Torch is imported only where it is used.
        from ..features.vectors import SentenceEncoder, default_sentence_encoder

        name = self.encoder or default_sentence_encoder(self.language)
        return SentenceEncoder(name, self.trainer["accelerator"], self.trainer["precision"])

    def fetch(self) -> dict[str, str]:
        return {"encoder": self._encoder.fingerprint} if self._encoder else {}

    def _usable(self, train: pd.DataFrame) -> dict[str, list[str]]:
        """The inputs that every judged row's kind of data allows."""
        judged = train[train["judged"]]
        return {
            name: own
            for name, own in self.inputs.items()
            if own and all(present(block, judged).mean() > 0.5 for block in own)
        }

    def check(self, fold: Fold) -> None:
        if not self._usable(fold.train):
            blocks = dict.fromkeys(block for own in self.inputs.values() for block in own or [])
            raise InputError(
                f"The data has none of the model's inputs: {listed(blocks)}. See model.inputs and data.kinds."
            )

    def fit(self, data: Data, fold: Fold, context: FitContext) -> RaterPredictor:
        train, inputs, seed = fold.train, self._usable(fold.train), context.seed
        if lacking := [name for name, own in self.inputs.items() if own and name not in inputs]:
            context.ledger.note(f"The data has too little for these of the model's inputs: {listed(lacking)}.")
        inner = stratified_folds(
            train["group"], train["judged"].map({True: 0, False: 2}) + ~train["bad"], self.inner_folds, seed
        ).to_numpy()
        blocks = self._blocks(train, sorted({block for own in inputs.values() for block in own}), inner, seed)
        values = blocks(train)
        designs = {name: joined(values, own) for name, own in inputs.items()}
        classes = train.groupby("target")["notch"].mean().sort_values()
        if self.stacked:
            heads, blends = self._stack(train, inputs, designs, inner, seed)
        else:
            heads, blends = dict(self._classifiers(train, inputs, designs, seed)), {}
        served = [
            name
            for name in dict.fromkeys([*self.served, *(["all"] if blends else heads)])
            if name in blends or name in heads
        ]
        tables = describe_topics(blocks, train, self.near) if fold.name == "final" else {}
        # In notches from the best of the bad classes: where each class but the first begins.
        cuts = (
            [0.0]
            if len(classes) == 2
            else (_class_starts(classes.index) - _class_starts(pd.Index(["BB"]))).tolist()[1:]
        )
        return RaterPredictor(blocks, heads, blends, served, classes.index.tolist(), cuts, tables)

    def _blocks(self, train: pd.DataFrame, names: list[str], inner: np.ndarray, seed: int) -> Blocks:
        topics = {name: self._topics(name, train, inner, seed) for name in names if method_of(name) in ("lsa", "lda")}
        encoder = self._encoder if any(method_of(name) == ENCODER for name in names) else None
        blocks, scaling = Blocks(Ratios.of(train), topics, encoder, {}), {}
        for name in names:
            raw = blocks.raw(name, train[present(name, train)])
            scaling[name] = raw.mean(0).tolist(), float(np.sqrt(raw.var(0).sum())) or 1.0
        return replace(blocks, scaling=scaling)

    def _topics(self, block: str, train: pd.DataFrame, inner: np.ndarray, seed: int) -> Topics:
        """Of several numbers of topics, that with which a ridge best tells the notches of unseen firms."""
        has, counted = present(block, train), train["corpus"].iloc[0].counted
        places, which = np.unique(places_of(block, train[has]), return_inverse=True)
        counts = sorted([self.topics] if isinstance(self.topics, int) else self.topics)
        if method_of(block) == "lsa":
            most = Topics.of(counted, places, "lsa", counts[-1], self.terms, seed)
            choices = [most.first(count) for count in counts]
        else:
            choices = [Topics.of(counted, places, "lda", count, self.terms, seed) for count in counts]
        outcome = _standard(train["notch"])[has]

        def error(topics: Topics) -> float:
            raw = topics(counted, places)[which]
            design = (raw - raw.mean(0)) / (np.sqrt(raw.var(0).mean()) or 1.0)
            return float(np.mean((_held_out("logit", design, outcome, inner[has], seed) - outcome) ** 2))

        return min(choices, key=error) if len(choices) > 1 else choices[0]

    def _classifiers(
        self, train: pd.DataFrame, inputs: Mapping[str, list[str]], designs: Mapping[str, Any], seed: int
    ) -> Iterator[tuple[str, Head]]:
        for name, (design, has) in designs.items():
            targets = train["target"].to_numpy(str)[has]
            for learner in self.learners:
                scorer = classified(learner, design[has], targets, seed)
                yield f"{learner}_{name}", Head(inputs[name], scorer, np.unique(targets).tolist())

    def _stack(
        self,
        train: pd.DataFrame,
        inputs: Mapping[str, list[str]],
        designs: Mapping[str, Any],
        inner: np.ndarray,
        seed: int,
    ) -> tuple[dict[str, Head], dict[str, Blend]]:
        """Heads regress on the notch, which says more than its class. Blends see only their out-of-fold scores."""
        outcome, heads, held_out = _standard(train["notch"]), {}, pd.DataFrame(index=train.index)
        for name, (design, has) in designs.items():
            for learner in self.learners:
                key = f"{learner}_{name}"
                heads[key] = Head(inputs[name], regressed(learner, design[has], outcome[has], seed), [key])
                held_out.loc[has, key] = _held_out(learner, design[has], outcome[has], inner[has], seed)
        members = {
            "all": list(heads),
            "ratios": [name for name, head in heads.items() if head.blocks == [RATIOS]],
            "text": [name for name, head in heads.items() if RATIOS not in head.blocks],
        } | {name: [name] for name in heads}
        judged = train[train["judged"]]
        return heads, {
            name: _blend(held_out.loc[judged.index, own].dropna(), judged) for name, own in members.items() if own
        }


def _standard(notches: pd.Series) -> np.ndarray:
    return np.asarray((notches - notches.mean()) / notches.std())


def _held_out(learner: Learner, design: np.ndarray, outcome: np.ndarray, folds: np.ndarray, seed: int) -> np.ndarray:
    scores = np.empty(len(design))
    for own in (folds == fold for fold in np.unique(folds)):
        scores[own] = regressed(learner, design[~own], outcome[~own], seed)(design[own])[:, 0]
    return scores


def _blend(scores: pd.DataFrame, rows: pd.DataFrame) -> Blend:
    """Weights that are never negative give the notch, and a logit on that the chance of a bad class."""
    notches, bad, count = rows["notch"][scores.index], rows["bad"][scores.index], scores.shape[1]
    pull = np.sqrt(SHRINKAGE * len(scores))
    system = np.vstack([scores - scores.mean(), pull * np.eye(count)])
    weights = notches.std() * nnls(system, np.append(_standard(notches), np.full(count, pull / count)))[0]
    logit = LogisticRegression().fit((scores @ weights).to_numpy()[:, None], bad)
    return Blend(
        dict(zip(scores, weights.tolist(), strict=True)),
        max(float(logit.coef_[0, 0]), 1e-6),
        float(logit.intercept_[0]),
    )


def _class_starts(letters: pd.Index) -> np.ndarray:
    return np.array([LETTERS.index(name) for name in letters], float)

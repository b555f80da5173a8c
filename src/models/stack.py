"""The stack of the corporate sentiment index: a logistic head for each view of a text, and a meta head over them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import expit

from ..contracts import Data, FitContext, Fold
from ..errors import InputError
from ..features.encoders import MULTILINGUAL
from ..features.lightning import fit_here
from ..features.stop_words import stop_words
from ..features.text_vectors import vector_maker
from ..features.vectors import SentenceEncoder
from ..stats.classification import best_threshold
from ..stats.logistic import MOST_STEPS, Penalty
from ..stats.logistic_grid import Choice, Criterion, Grid
from ..stats.splits import stratified_folds
from .curves import Curves
from .outputs import require_labels, with_validation
from .stack_module import StackModule, WholeBatch
from .stack_predictor import FEWEST_KNOWN, META, Head, MetaInput, Reading, StackPredictor, logits, meta_design
from .stack_views import ENCODER, Texts, View, Views, kind_of
from .trainer import TrainerOptions

# The published second part, as a share of the first two.
META_SHARE = 0.3
TEXTS_SAMPLED = 500


@dataclass(frozen=True)
class Stack:
    """The options are described in conf/model/stack.yaml."""

    views: Annotated[list[View], Field(min_length=1)]
    terms: PositiveInt
    language: str
    keep_negations: bool
    encoder: str | None
    penalties: Annotated[list[Penalty], Field(min_length=1)]
    lowest_cost: PositiveFloat
    highest_cost: PositiveFloat
    costs: PositiveInt
    criterion: Criterion
    inner_folds: Annotated[int, Field(ge=2)]
    meta_rows: Literal["out_of_fold", "validation"]
    meta_input: MetaInput
    thresholds: Annotated[int, Field(ge=3)]
    trainer: dict[str, Any]

    @cached_property
    def _trainer(self) -> TrainerOptions:
        return TrainerOptions(self.trainer)

    @cached_property
    def _encoder(self) -> SentenceEncoder | None:
        name, options = self.encoder or MULTILINGUAL, self._trainer
        return SentenceEncoder(name, options.device.type, options.precision) if ENCODER in self.views else None

    @cached_property
    def _reading(self) -> Reading:
        stop = stop_words(self.language, self.keep_negations)
        return Reading(self.language, stop, self.meta_input, self._trainer.precision)

    @cached_property
    def _read(self) -> list[tuple[pd.Index, Texts]]:
        """The labelled texts as last read, which the next fold will want too."""
        return []

    @property
    def grid(self) -> Grid:
        costs = np.unique(np.geomspace(self.lowest_cost, self.highest_cost, self.costs))
        return Grid(self.penalties, costs, self.criterion, torch.get_num_threads())

    def learns(self, fold: Fold) -> bool:
        return True

    def fetch(self) -> dict[str, str]:
        return {"encoder": self._encoder.fingerprint} if self._encoder else {}

    def check(self, fold: Fold) -> None:
        require_labels(fold)
        own = fold if self.meta_rows == "out_of_fold" else with_validation(fold, META_SHARE)
        for rows in [own.train] if self.meta_rows == "out_of_fold" else [own.train, own.val]:
            counts = rows.groupby(_positive(rows))["group"].nunique().reindex([True, False], fill_value=0)
            if counts.min() < self.inner_folds:
                raise InputError(
                    f"The stack's {self.inner_folds} inner folds need as many distinct texts of each kind. A part of "
                    f"fold {fold.name} has {counts[True]} optimistic texts and {counts[False]} others."
                )
        if len(fold.predict):
            self._check_language(fold)

    def _check_language(self, fold: Fold) -> None:
        learnt, scored = (
            rows["text"][:: 1 + len(rows) // TEXTS_SAMPLED].tolist() for rows in (fold.train, fold.predict)
        )
        if self._encoder:
            self._encoder.check(scored)
            return
        stop = frozenset(self._reading.stop_words)
        known = Texts.read(learnt, {"words": None}, stop, None).counted["words"].terms
        if (share := np.median(Texts.read(scored, {"words": known}, stop, None).known_share)) < FEWEST_KNOWN:
            raise InputError(
                f"The stack cannot read the letters: it has seen {share:.0%} of a usual paragraph's words. Give "
                "labelled texts in their language, or use experiment=isc, whose encoder reads across languages."
            )

    def vectorised(self, fold: Fold) -> tuple[pd.Index, Texts]:
        """Counting a text's terms learns nothing from it, so all folds share one reading."""
        texts = pd.Index(pd.concat([fold.train, fold.val, fold.test])["text"].unique())
        if not (self._read and texts.isin(self._read[0][0]).all()):
            kinds = dict.fromkeys(kind_of(view) for view in self.views if view != ENCODER)
            encode = vector_maker(self._encoder, self.language, cache=True)
            self._read[:] = [(texts, Texts.read(texts.tolist(), kinds, frozenset(self._reading.stop_words), encode))]
        return self._read[0]

    def designs(self, fold: Fold, seed: int) -> tuple[Views, dict[str, Any], dict[str, Any]]:
        """The views as learnt from the training rows, and what they make of those and of the validation rows."""
        index, texts = self.vectorised(fold)
        train, val = (index.get_indexer(rows["text"]) for rows in (fold.train, fold.val))
        columns = texts.commonest(train, self.terms)
        views = Views.of(list(dict.fromkeys(self.views)), training := texts.rows(train, columns), seed)
        return views, views.designs(training), views.designs(texts.rows(val, columns)) if len(val) else {}

    def fit(self, data: Data, fold: Fold, context: FitContext) -> StackPredictor:
        if self.meta_rows == "out_of_fold":
            return self._out_of_fold(data, fold, context)
        parts = with_validation(fold, META_SHARE)
        views, train, val = self.designs(parts, context.seed)
        module = self._module(train)
        self._choose(module, train, parts.train, context.seed)
        found = self._finish_in_sample(module, train, parts.train, val, parts.val, data, context, choose=True)
        if fold.val.empty:
            # The published refit: the same penalties, with heads, meta head and threshold all fitted on every row.
            penalties, (views, train, _) = module.penalties, self.designs(fold, context.seed)
            module, refit = self._module(train), context.part("refit", context.seed)
            module.penalties = penalties
            found = self._finish_in_sample(module, train, fold.train, train, fold.train, data, refit, choose=False)
        return self._predictor(module, views, found, fold.val if len(fold.val) else fold.train)

    def _out_of_fold(self, data: Data, fold: Fold, context: FitContext) -> StackPredictor:
        views, designs, _ = self.designs(replace(fold, val=fold.val[:0]), context.seed)
        module = self._module(designs)
        held_out = self._choose(module, designs, fold.train, context.seed)
        meta = {META: meta_design(held_out, self.meta_input)}
        held_out |= self._choose(module, meta, fold.train, context.seed)
        _train(module, designs | meta, fold.train, data, context)
        return self._predictor(module, views, held_out, fold.train)

    def _finish_in_sample(
        self,
        module: StackModule,
        first: Mapping[str, Any],
        first_rows: pd.DataFrame,
        second: Mapping[str, Any],
        second_rows: pd.DataFrame,
        data: Data,
        context: FitContext,
        choose: bool,
    ) -> dict[str, np.ndarray]:
        """Heads on the first part and the meta head on the second. Returns every head's logits for the second."""
        _train(module, first, first_rows, data, context)
        found = {name: logits(design, module.weights(name)) for name, design in second.items()}
        meta = {META: meta_design(found, self.meta_input)}
        if choose:
            self._choose(module, meta, second_rows, context.seed)
        _train(module, meta, second_rows, data, context.part(META, context.seed))
        return found | {META: logits(meta[META], module.weights(META))}

    def _module(self, designs: Mapping[str, Any]) -> StackModule:
        return StackModule({name: design.shape[1] for name, design in designs.items()} | {META: len(designs)})

    def _choose(
        self, module: StackModule, designs: Mapping[str, Any], rows: pd.DataFrame, seed: int
    ) -> dict[str, np.ndarray]:
        """Set these heads' penalties, and return their out-of-fold logits."""
        choices = self.search(designs, rows, seed)
        module.penalties |= {name: (choice.penalty, choice.cost) for name, choice in choices.items()}
        return {name: choice.held_out for name, choice in choices.items()}

    def search(self, designs: Mapping[str, Any], rows: pd.DataFrame, seed: int) -> dict[str, Choice]:
        folds = stratified_folds(rows["group"], pd.Series(_positive(rows), rows.index), self.inner_folds, seed)
        return self.grid.search(designs, _positive(rows), folds.to_numpy())

    def _predictor(
        self, module: StackModule, views: Views, found: Mapping[str, np.ndarray], rows: pd.DataFrame
    ) -> StackPredictor:
        heads = {
            name: Head(*module.penalties[name], best_threshold(expit(own), _positive(rows), self.thresholds))
            for name, own in found.items()
        }
        weights = {name: module.weights(name) for name in heads}
        return StackPredictor(self._reading, views, heads, weights, self._encoder, cache=True)


def _positive(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows["target"] == "positive")


def _train(
    module: StackModule, designs: Mapping[str, Any], rows: pd.DataFrame, data: Data, context: FitContext
) -> None:
    fit_here(
        module,
        data.feed((len(rows), 0), WholeBatch(designs, _positive(rows)), len(rows)),
        MOST_STEPS,
        [Curves(context)],
    )

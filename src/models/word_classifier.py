"""A feed-forward network, a CNN or an LSTM, trained on a fold's texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import pandas as pd
import pytorch_lightning as pl
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from ..contracts import Data, FitContext, Fold
from ..features.packing import within_padded_budget
from ..features.words import words_of
from ..readers.mentions import as_read, text_roles
from .classifier_module import ClassifierModule
from .module import Batch
from .outputs import classes_of, codes, require_labels, with_validation
from .schedule import Schedule
from .trainer import TrainerOptions
from .word_networks import Kind
from .word_predictor import PADDED_AT_ONCE, Shape, WordPredictor

MOST_WORDS = 50_000


@dataclass
class Example:
    ids: torch.Tensor
    target: int

    @property
    def size(self) -> int:
        return len(self.ids)


class WordModule(ClassifierModule[Example]):
    def forward(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        targets = torch.tensor([example.target for example in examples], device=self.device)
        return self.network([example.ids for example in examples]), targets

    def passes(self, examples: Sequence[Example]) -> Iterable[slice]:
        return within_padded_budget([example.size for example in examples], PADDED_AT_ONCE)


@dataclass(frozen=True)
class WordClassifier:
    """The options are described in conf/model/cnn.yaml."""

    kind: Kind
    width: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    epochs: PositiveInt
    trainer: dict[str, Any]

    def learns(self, fold: Fold) -> bool:
        return True

    def check(self, fold: Fold) -> None:
        require_labels(fold)

    def fit(self, data: Data, fold: Fold, context: FitContext) -> WordPredictor:
        fold = with_validation(fold)
        rows, roles = pd.concat([fold.train, fold.val]), text_roles(fold.train)
        counts = Counter(word for text in as_read(fold.train, roles) for word in words_of(text))
        # Words seen once stand for the unknown ones, which is how that token is learnt.
        words = [word for word, count in counts.most_common(MOST_WORDS) if count > 1]
        shape = Shape(self.kind, self.width, words, classes_of(fold), roles)
        examples = list(map(Example, shape.ids(as_read(rows, roles)), codes(rows, shape.classes).tolist(), strict=True))
        pl.seed_everything(context.seed, verbose=False)
        network, sizes = shape.network(self.dropout), [example.size for example in examples]
        batches = data.feed((len(fold.train), len(fold.val)), partial(Batch, examples), self.batch_size, sizes)
        # Limits that were set for the encoder would leave a baseline undertrained, and flatter the encoder.
        options = TrainerOptions(self.trainer | {"max_epochs": self.epochs, "max_steps": -1})
        options.fit(WordModule(network, Schedule(self.learning_rate, 0, None, 1)), batches, self.epochs, context)
        return WordPredictor(shape, network)

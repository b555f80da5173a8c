"""MDRM: networks that learn from a call's words and voice what a base forecast leaves over."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
import pytorch_lightning as pl
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from safetensors.torch import load_file, save_file

from ..atomic import replacing
from ..contracts import Data, FitContext, Fold
from ..features.vectors import SentenceEncoder, default_sentence_encoder
from .left_over import by_call, by_row, left_over, trusted_share
from .mdrm_inputs import Inputs, Modality
from .mdrm_module import MdrmModule
from .mdrm_network import CallExample, MdrmNetwork, Pooling, Shape
from .mdrm_predictor import MdrmPredictor, calls_of
from .module import Batch
from .price_history import require_calls
from .trainer import TrainerOptions

Share = Annotated[float, Field(ge=0, lt=1)]

MOST_EPOCHS = 30
# Enough of each call to see whether the encoder can read the language.
SENTENCES_CHECKED = 3


@dataclass(frozen=True)
class Mdrm:
    """The options are described in conf/model/mdrm.yaml."""

    modalities: Annotated[list[Modality], Field(min_length=1)]
    encoder: str | None
    language: str
    on_prices: bool
    price_penalty: PositiveFloat | None
    greetings: bool
    own_norm: bool
    projection: PositiveInt | None
    hidden: PositiveInt
    pooling: Pooling
    text_dropout: Share
    audio_dropout: Share
    by_horizon: bool
    members: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    gradient_clip: PositiveFloat
    trainer: dict[str, Any]

    @cached_property
    def _trainer(self) -> TrainerOptions:
        return TrainerOptions(self.trainer)

    @cached_property
    def _encoder(self) -> SentenceEncoder | None:
        name = self.encoder or default_sentence_encoder(self.language)
        wanted, options = "text" in self.modalities, self._trainer
        return SentenceEncoder(name, options.device.type, options.precision) if wanted else None

    def learns(self, fold: Fold) -> bool:
        return True

    def fetch(self) -> dict[str, str]:
        return {"encoder": self._encoder.fingerprint} if self._encoder else {}

    def check(self, fold: Fold) -> None:
        require_calls(fold)
        if self._encoder:
            self._encoder.check([each for call in calls_of(fold.train) for each in call.sentences[-SENTENCES_CHECKED:]])

    def fit(self, data: Data, fold: Fold, context: FitContext) -> MdrmPredictor:
        greetings = self.greetings and "text" in self.modalities
        base, *errors = left_over(fold, self.price_penalty if self.on_prices else None, greetings)
        horizons, train = list(base.ridges), calls_of(fold.train)
        inputs = Inputs.fit(train, self.modalities, self._encoder, self.own_norm)
        read = inputs([*train, *calls_of(fold.val)])
        targets = np.vstack(
            [by_call(own, rows, horizons) for own, rows in zip(errors, (fold.train, fold.val), strict=True)]
        )

        every = list(range(len(horizons)))
        covers = ([[place] for place in every] if self.by_horizon else [every]) * self.members
        dropout = {"text": self.text_dropout, "audio": self.audio_dropout}
        shape = Shape(inputs.widths, dropout, self.projection, self.hidden, self.pooling, len(covers[0]))
        networks = []
        for number, places in enumerate(covers):
            examples = list(map(CallExample, read, targets[:, places], strict=True))
            part = context.part(str(number + 1), context.seed + 1000 * number)
            networks.append(self.train_network(shape, examples[: len(train)], examples[len(train) :], data, part))

        predictor = MdrmPredictor(base, inputs, self._trainer.precision, networks, covers, [0.0] * len(horizons), 1)
        if self.on_prices:
            # Centred, so that a mere shift of the price model's level is never taken for something in the calls.
            predictor = replace(predictor, centres=predictor.outputs(read[: len(train)]).mean(0).tolist())
            trust = trusted_share(predictor.outputs(read[len(train) :]), targets[len(train) :])
            context.ledger.note(
                f"By the validation calls, {trust:.0%} of what the networks of {context.name} add is kept."
            )
            predictor = replace(predictor, trust=trust)
        added = by_row(predictor.outputs(read[len(train) :]), fold.val, horizons)
        return replace(predictor, base=base.calibrated(fold.val, added))

    def train_network(
        self, shape: Shape, train: list[CallExample], val: list[CallExample], data: Data, context: FitContext
    ) -> MdrmNetwork:
        """One that was finished before a restart is taken as it is."""
        pl.seed_everything(context.seed % 2**32, verbose=False)
        network, finished = MdrmNetwork(shape), context.work / "network.safetensors"
        if finished.exists():
            network.load_state_dict(load_file(finished))
            return network
        train, val = ([each for each in own if np.isfinite(each.targets).any()] for own in (train, val))
        sizes = [example.size for example in train]
        batches = data.feed((len(train), len(val)), partial(Batch, [*train, *val]), self.batch_size, sizes)
        module = MdrmModule(network, self.learning_rate, self.weight_decay, self.gradient_clip)
        self._trainer.fit(module, batches, MOST_EPOCHS, context)
        with replacing(finished) as file:
            save_file(network.state_dict(), file)
        return network

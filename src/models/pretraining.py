"""Pre-training an encoder, from scratch or from a published one."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from transformers import BertConfig, BertForPreTraining

from ..contracts import Data, FitContext, Fold
from ..errors import InputError, listed
from ..features import encoders
from ..features.masking import Masker, learns_order, word_head
from ..features.packed import PACKED_TYPES
from ..features.passages import Cutter, StoredPassages
from ..features.tokens import Windower, check_readable
from ..features.vocabulary import train_tokenizer
from .module import Batch
from .pretraining_module import Passages, PretrainingModule
from .pretraining_predictor import MaskedEncoder, exercises_of, per_text
from .schedule import Schedule, usual_rate
from .trainer import TrainerOptions

EPOCHS = 3
SCRATCH_RATE = 5e-4
# [CLS] and two [SEP].
MARKS = 3


@dataclass(frozen=True)
class Pretraining:
    """The options are described in conf/model/encoder.yaml."""

    encoder: str | None
    language: str
    vocabulary: Annotated[int, Field(ge=100)]
    layers: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    max_length: Annotated[int, Field(ge=16)]
    batch_size: PositiveInt
    learning_rate: PositiveFloat | None
    weight_decay: NonNegativeFloat
    warmup: Annotated[float, Field(ge=0, lt=1)] | None
    trainer: dict[str, Any]

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(f"{self.heads} heads do not divide a width of {self.width}.")

    @cached_property
    def _trainer(self) -> TrainerOptions:
        return TrainerOptions(self.trainer)

    def learns(self, fold: Fold) -> bool:
        return True

    def fetch(self) -> dict[str, str]:
        _ = self._trainer
        if self.encoder is None:
            return {}
        if (kind := encoders.open_config(self.encoder).model_type) not in PACKED_TYPES:
            raise InputError(f"Pre-training continues encoders of the kinds {listed(PACKED_TYPES)}, not {kind}.")
        encoders.open_for_pretraining(self.encoder)
        return {"encoder": encoders.fingerprint(self.encoder)}

    def check(self, fold: Fold) -> None:
        if self.encoder:
            windower = Windower.of(self.encoder, self.max_length, for_training=True)
            check_readable(texts := fold.val["text"].tolist(), windower(texts), self.encoder)

    def fit(self, data: Data, fold: Fold, context: FitContext) -> MaskedEncoder:
        pl.seed_everything(context.seed, verbose=False)
        corpus = Path(fold.train["path"].item())
        network, tokenizer, has_head = self._start(corpus)
        cutter = Cutter(tokenizer, self.language, self.max_length - MARKS)
        stored = StoredPassages.of(corpus, cutter)
        counts = stored.counts(network.config.vocab_size) + 0.5
        frequency = np.log(counts / counts.sum())
        if not has_head:
            # Or the first steps, which would only learn which words are common, would wrench the encoder.
            word_head(network).decoder.bias.data[:] = torch.from_numpy(frequency)
        predictor = MaskedEncoder(network, cutter, self._trainer.device)
        baselines = _baselines(predictor, fold.unseen, frequency, context)
        passages = Passages(stored, [own for document in cutter(fold.val["text"].tolist()) for own in document])
        steps = self._train(network.cpu(), Masker.of(tokenizer), passages, data, context)
        context.ledger.note(
            f"{steps:,} steps of {self.batch_size} passages were taken. The corpus has {len(stored):,} passages and "
            f"{len(stored.tokens):,} tokens, in a vocabulary of {len(tokenizer):,}."
        )
        if self.encoder and not has_head:
            context.ledger.note(f"{self.encoder} came with no head for hidden words, so it started with a new one.")
        if not learns_order(network):
            context.ledger.note(f"{self.encoder} has no head for the next sentence, so that exercise was left out.")
        _date(network.config, fold.train["time"].item())
        return replace(predictor, baselines=baselines)

    def _start(self, corpus: Path) -> tuple[Any, Any, bool]:
        """The network, its tokenizer, and whether it knows already how to restore hidden words."""
        if self.encoder:
            network, has_head = encoders.open_for_pretraining(self.encoder)
            return network, encoders.open_tokenizer(self.encoder, for_training=True), has_head
        tokenizer = train_tokenizer(corpus, self.vocabulary, self.max_length)
        config = BertConfig(
            vocab_size=len(tokenizer),
            hidden_size=self.width,
            num_hidden_layers=self.layers,
            num_attention_heads=self.heads,
            intermediate_size=4 * self.width,
            max_position_embeddings=self.max_length,
        )
        return BertForPreTraining(config), tokenizer, False

    def _train(self, network: Any, masker: Masker, passages: Passages, data: Data, context: FitContext) -> int:
        rate = self.learning_rate or (usual_rate(network.config.hidden_size) if self.encoder else SCRATCH_RATE)
        module = PretrainingModule(network, masker, passages, Schedule(rate, self.weight_decay, self.warmup, 1))
        batches = data.feed((len(passages.train), len(passages.val)), partial(Batch, passages), self.batch_size)
        return self._trainer.fit(module, batches, EPOCHS, context)


def _baselines(start: MaskedEncoder, rows: pd.DataFrame, frequency: np.ndarray, context: FitContext) -> pd.DataFrame:
    exercises, owners = exercises_of(rows, start.cutter)
    heads = {
        "start": start.predict(rows, context.ledger),
        "frequency": per_text([-frequency[own.answers].sum() for own in exercises], exercises, owners, rows.index),
    }
    return pd.concat([own.assign(head=head, id=rows["id"]) for head, own in heads.items()], ignore_index=True)


def _date(config: Any, latest: pd.Timestamp) -> None:
    """The config goes with the encoder through any fine-tuning, so a forecast can tell what it has read."""
    if pd.notna(latest):
        config.read_until = max(latest.isoformat(), getattr(config, "read_until", ""))

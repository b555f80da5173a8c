"""The BERT sentiment classifier: fine-tuned on a fold, or a ready-made one taken as it is."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ..contracts import FITTED_ON, Data, FitContext, Fold
from ..errors import InputError, listed
from ..features import encoders
from ..features.embeddings import only_used_rows
from ..features.tokens import Windower, check_readable
from ..readers.labels import LabelNames, class_names, spelling
from ..readers.mentions import as_read, text_roles
from .bert_module import BertModule, Example
from .bert_predictor import BertPredictor
from .module import Batch
from .outputs import classes_of, codes, require_labels, with_validation
from .schedule import Schedule, usual_rate
from .trainer import TrainerOptions

Share = Annotated[float, Field(ge=0, lt=1)]

USUAL_EPOCHS = 3
# A few hundred texts give too few updates in the usual epochs for the new head to settle. Smaller batches give more
# at no cost, down to 16: batches of 8 lost a point of accuracy. Past that, epochs are added.
FEWEST_STEPS = 100
BATCH_SIZES = (32, 16)
MOST_EPOCHS = 20


def usual_steps(texts: int, batch_size: int | None) -> tuple[int, int]:
    """The batch size, unless one is given, and the epochs."""
    for size in [batch_size] if batch_size else BATCH_SIZES:
        if (epochs := math.ceil(FEWEST_STEPS / math.ceil(texts / size))) <= USUAL_EPOCHS:
            return size, USUAL_EPOCHS
    return size, min(epochs, MOST_EPOCHS)


@dataclass(frozen=True)
class BertClassifier:
    """The options are described in conf/model/bert.yaml."""

    encoder: str | None
    language: str
    layers: PositiveInt | None
    output: Literal["softmax", "sigmoid"]
    by_entity: bool
    fine_tune: bool
    label_names: LabelNames | None
    max_length: Annotated[int, Field(ge=8)] | None
    batch_size: PositiveInt | None
    learning_rate: PositiveFloat | None
    weight_decay: NonNegativeFloat
    warmup: Share | None
    dropout: Share | None
    gradient_clip: PositiveFloat
    trainer: dict[str, Any]

    @property
    def _name(self) -> str:
        return self.encoder or encoders.default_encoder(self.language)

    @cached_property
    def _trainer(self) -> TrainerOptions:
        return TrainerOptions(self.trainer)

    @cached_property
    def _windowers(self) -> dict[bool, Windower]:
        return {}

    def learns(self, fold: Fold) -> bool:
        return self.fine_tune and not fold.train.empty

    def fetch(self) -> dict[str, str]:
        _ = self._trainer
        encoders.open_network(self._name, encoders.open_config(self._name), new_head=True)
        return {"encoder": encoders.fingerprint(self._name)}

    def _roles(self, fold: Fold) -> tuple[str, ...]:
        return text_roles(fold.train, self.by_entity and self.fine_tune)

    def _windower(self, fold: Fold) -> Windower:
        """Kept between `check`, `fit` and scoring, with the tokens that it has made."""
        trains = self.learns(fold)
        if trains not in self._windowers:
            self._windowers[trains] = Windower.of(self._name, self.max_length, trains)
        return self._windowers[trains]

    def check(self, fold: Fold) -> None:
        self._check_not_seen(fold)
        if self.output == "sigmoid" and len(classes := classes_of(fold)) > 2:
            raise InputError(f"model.output=sigmoid tells two classes apart, not {listed(classes)}.")
        if not self.learns(fold):
            config = encoders.open_config(self._name)
            if not encoders.is_classifier(config):
                require_labels(fold)
                raise InputError(f"model.fine_tune=false needs a ready-made classifier, and {self._name} is not one.")
            self._own_classes(config)
        for rows in (pd.concat([fold.train, fold.val]), fold.test, fold.predict):
            texts = as_read(rows, self._roles(fold)).unique().tolist()
            check_readable(texts, self._windower(fold)(texts, remember=True), self._name)

    def _check_not_seen(self, fold: Fold) -> None:
        """An earlier run's model/ serves as an encoder too, and may have learnt from this run's test texts."""
        record = Path(encoders.location(self._name)) / FITTED_ON
        if record.is_file() and (seen := fold.test["group"].isin(pd.read_parquet(record)["group"]).sum()):
            raise InputError(
                f"{self._name} has learnt from {seen:,} of this run's test texts. Test on others, or use from_run=RUN, "
                "which leaves those out."
            )

    def fit(self, data: Data, fold: Fold, context: FitContext) -> BertPredictor:
        config, windower, options = encoders.open_config(self._name), self._windower(fold), self._trainer
        served = partial(
            BertPredictor,
            windower=windower,
            device=options.device,
            precision=options.precision,
            roles=self._roles(fold),
        )
        if not self.learns(fold):
            context.ledger.note(f"{self._name} was used as published. What it was trained on is not known here.")
            network = encoders.open_network(self._name, config)
            return served(network, classes=self._own_classes(config))

        fold = with_validation(fold)
        pl.seed_everything(context.seed, verbose=False)
        classes = self._prepare_head(config, classes_of(fold))
        config.num_hidden_layers = min(self.layers or config.num_hidden_layers, config.num_hidden_layers)
        network = encoders.open_network(self._name, config, new_head=True)
        for module in network.modules():
            if isinstance(module, torch.nn.Dropout) and self.dropout is not None:
                module.p = self.dropout
        rows = pd.concat([fold.train, fold.val])
        texts = windower(as_read(rows, self._roles(fold)).tolist()).windows
        examples = list(map(Example, texts, codes(rows, classes).tolist(), strict=True))
        self._fine_tune(network, examples, data, fold, context)

        predictor = served(network, classes=classes)
        predictor.scorer.calibrate(texts[len(fold.train) :])
        return predictor

    def _fine_tune(self, network: Any, examples: list[Example], data: Data, fold: Fold, context: FitContext) -> None:
        rate = self.learning_rate or usual_rate(network.config.hidden_size)
        shortest = min(examples, key=lambda example: example.size)
        schedule = Schedule(rate, self.weight_decay, self.warmup, self.gradient_clip)
        module = BertModule(network, shortest, schedule, self.output == "sigmoid")
        batch_size, epochs = usual_steps(len(fold.train), self.batch_size)
        # Packing makes mixed lengths free, so batches can be truly random.
        batches = data.feed((len(fold.train), len(fold.val)), partial(Batch, examples), batch_size)
        used = np.unique(np.concatenate([window for example in examples for window in example.windows]))
        used = np.union1d(used, [network.config.pad_token_id or 0])
        with only_used_rows(network, torch.from_numpy(used).long()):
            taken = self._trainer.fit(module, batches, epochs, context)
        kept = f"; the weights of epoch {module.best['epoch']} did best on validation" if module.best else ""
        steps = f"{taken} steps of {batch_size} texts"
        context.ledger.note(f"{self._name} was fine-tuned for {steps} at a rate of {rate:.2g}{kept}.")

    def _own_classes(self, config: Any) -> list[str]:
        """A ready-made classifier's labels, in the order of its outputs."""
        labels = spelling(pd.Series([config.id2label[place] for place in range(config.num_labels)]))
        if self.label_names is not None and not isinstance(self.label_names, dict):
            labels = pd.Series(range(config.num_labels)).astype("str")
        names = class_names(labels.tolist(), self.label_names, "model.label_names", self._name)
        return [names[label] for label in labels]

    def _prepare_head(self, config: Any, classes: list[str]) -> list[str]:
        """Keep a ready-made head's order where it has the same classes, so that training starts from what it knows."""
        own = [str(config.id2label[place]).lower() for place in range(config.num_labels)]
        if sorted(own) == sorted(classes):
            classes = own
        config.id2label = dict(enumerate(classes))
        config.label2id = {name: place for place, name in enumerate(classes)}
        config.problem_type = "single_label_classification"
        return classes

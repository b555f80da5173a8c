"""A fitted BERT classifier: scoring, saving and opening. It needs no Lightning, which keeps `predict` quick."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from ..features import encoders
from ..features.hardware import pick_device
from ..features.precision import Precision, read_precision
from ..features.score_error import Calibration
from ..features.scoring import Scorer
from ..features.tokens import MOST_UNKNOWN, Tokenised, Windower, check_readable
from ..ledger import Ledger
from ..readers.mentions import as_read
from .outputs import class_table

SETTINGS = "scoring.json"


class BertPredictor:
    def __init__(
        self,
        network: Any,
        windower: Windower,
        classes: list[str],
        device: torch.device,
        precision: Precision,
        roles: tuple[str, ...],
        calibrations: Mapping[str, Calibration] | None = None,
    ) -> None:
        self.roles = roles
        self.network, self.windower, self.classes = network, windower, classes
        self.precision = precision
        class_scores = class_table(np.eye(len(classes)), classes, pd.RangeIndex(len(classes)))["score"].tolist()
        self.scorer = Scorer(network, device, precision, calibrations, class_scores)

    @property
    def read_until(self) -> str | None:
        return getattr(self.network.config, "read_until", None)

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        which, distinct = pd.factorize(as_read(rows, self.roles))
        texts = distinct.tolist()
        tokenised = self.windower(texts)
        check_readable(texts, tokenised, self.network.name_or_path)
        self._note(tokenised, ledger)
        return class_table(softmax(self.scorer(tokenised.windows), axis=1)[which], self.classes, rows.index)

    def _note(self, tokenised: Tokenised, ledger: Ledger) -> None:
        ledger.note(f"The encoder scored in {self.scorer.precision} on {self.scorer.network.device.type}.")
        if self.scorer.precision != "fp32":
            ledger.note("Texts whose scores are sensitive to rounding were scored again in a higher precision.")
        if long := sum(len(text) > 1 for text in tokenised.windows):
            ledger.note(f"{long:,} texts over {self.windower.max_length} tokens were scored in windows and pooled.")
        if foreign := int((tokenised.unknown > MOST_UNKNOWN).sum()):
            ledger.note(f"{foreign:,} texts are largely unknown tokens to the encoder, so their scores say little.")

    def save(self, folder: Path) -> None:
        encoders.save(self.network, self.windower.tokenizer, folder)
        settings = {
            "classes": self.classes,
            "max_length": self.windower.max_length,
            "precision": self.precision,
            "calibrations": {stage: asdict(calibration) for stage, calibration in self.scorer.calibrations.items()},
            "roles": self.roles,
        }
        (folder / SETTINGS).write_text(json.dumps(settings, indent=2))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        settings = json.loads((folder / SETTINGS).read_text())
        return cls(
            encoders.open_network(str(folder), encoders.open_config(str(folder))),
            Windower(encoders.open_tokenizer(str(folder), for_training=False), settings["max_length"]),
            settings["classes"],
            pick_device(accelerator),
            read_precision(precision or settings["precision"]),
            tuple(settings["roles"]),
            {stage: Calibration(**values) for stage, values in settings.get("calibrations", {}).items()},
        )

"""Whether pre-training taught the encoder anything about unseen documents."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..contracts import Findings, RunView, Table
from ..ledger import Ledger
from ..stats.bootstrap import bootstrap
from .measuring import split_metrics

BASELINES = {"start": "the encoder before training", "frequency": "guessing each token by its frequency"}


@dataclass(frozen=True)
class MaskedLoss:
    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        return {"masked_loss": False}

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        return {"masked_loss": float(np.average(rows["prediction"], weights=rows["hidden_tokens"]))}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        findings = Findings("Did pre-training help?")
        findings.metrics = split_metrics(self, view.predictions)
        test = view.predictions[view.predictions["split"] == "test"]
        table = findings.summary = _table(test, view.served, view.seed)
        findings.answer = _answer(table.set_index("model"), view.served, test["id"].nunique())
        latest = view.inputs["corpus"]["time"].item()
        findings.answer.append(
            "The corpus is not dated, so it may tell of the period that you forecast."
            if pd.isna(latest)
            else f"Its latest dated text is of {latest:%Y-%m-%d} (UTC)."
        )
        caption = (
            "The loss on hidden tokens of the test documents, and by how much training beat it, with a 95% interval."
        )
        findings.evidence = [Table("masked_loss", caption, table)]
        return findings


def _table(test: pd.DataFrame, served: str, seed: int) -> pd.DataFrame:
    losses, tokens = (
        test.pivot(index="id", columns="model", values=name).dropna() for name in ("prediction", "hidden_tokens")
    )
    weight = tokens[served].to_numpy(float)

    def gains(weights: np.ndarray) -> dict[str, np.ndarray]:
        return {
            model: weights @ (weight * (own - losses[served]).to_numpy()) / (weights @ weight)
            for model, own in losses.items()
        }

    return pd.DataFrame(
        {
            "model": model,
            "masked_loss": np.average(losses[model], weights=weight),
            "gain": own.value,
            "low": own.low,
            "high": own.high,
        }
        for model, own in bootstrap(gains, np.arange(len(losses)), seed).items()
    )


def _answer(table: pd.DataFrame, served: str, documents: int) -> list[str]:
    others = {
        words: table.loc[name] for head, words in BASELINES.items() if (name := f"{served}_{head}") in table.index
    }
    unbeaten = [words for words, row in others.items() if not row["low"] > 0]
    against = ", and ".join(f"{row['masked_loss']:.2f} for {words}" for words, row in others.items())
    return [
        f"No: it does no better than {unbeaten[0]}."
        if unbeaten
        else "Yes: it restores hidden words better than before.",
        f"Its loss on {documents:,} unseen documents is {table['masked_loss'][served]:.2f}, against {against}.",
        "That does not show that it reads sentiment better. To see, give this run's folder to an experiment as "
        "model.encoder.",
    ]

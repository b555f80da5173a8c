"""A fitted rating model: scoring, explaining, saving and opening."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from ..contracts import Table
from ..features.topics import Topics
from ..ledger import Ledger
from .rater_blocks import ENCODER, Blocks, Ratios, joined
from .scorers import KINDS, Scorer

ARRAYS, SETTINGS = "rater.safetensors", "rater.json"
TOPICS_SHOWN = 12


@dataclass(frozen=True)
class Head:
    blocks: list[str]
    scorer: Scorer
    # The classes that it has seen or, in a stack, its own name.
    columns: list[str]


@dataclass(frozen=True)
class Blend:
    """The heads' weighted scores are in notches, and a logit of that is the chance of a bad class."""

    weights: dict[str, float]
    slope: float
    intercept: float


@dataclass(frozen=True)
class RaterPredictor:
    blocks: Blocks
    heads: Mapping[str, Head]
    # With none, the heads are classifiers.
    blends: Mapping[str, Blend]
    # A row gets the first of these whose inputs it has.
    served: Sequence[str]
    # From best to worst, and where each but the first begins, in notches from the first bad one.
    classes: Sequence[str]
    cuts: Sequence[float]
    tables: Mapping[str, list[dict[str, Any]]]
    roles = ()

    def _chances(self, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """For each blend or classifier, a column for each class. A row that lacks its inputs has NaN."""
        values, outputs = self.blocks(rows), {}
        for name, head in self.heads.items():
            design, has = joined(values, head.blocks)
            own = pd.DataFrame(head.scorer(design[has]) if has.any() else None, rows.index[has], head.columns, float)
            outputs[name] = (own if self.blends else own.reindex(columns=self.classes, fill_value=0.0)).reindex(
                rows.index
            )
        if not self.blends:
            return outputs
        scores = pd.concat(outputs.values(), axis=1)
        return {name: self._ordered(scores, blend) for name, blend in self.blends.items()}

    def _ordered(self, scores: pd.DataFrame, blend: Blend) -> pd.DataFrame:
        notch = scores[list(blend.weights)].to_numpy() @ list(blend.weights.values())
        at_least = expit(blend.slope * (notch[:, None] - self.cuts) + blend.intercept)
        return pd.DataFrame(-np.diff(at_least, prepend=1, append=0), scores.index, self.classes)

    def _table(self, chances: pd.DataFrame) -> pd.DataFrame:
        """The median class, which for two is the likelier, and for ordered grades errs least."""
        median = np.array(self.classes)[(chances.cumsum(axis=1) >= 0.5).to_numpy().argmax(1)]
        prediction = pd.Series(median, chances.index, "str").where(chances.notna().all(axis=1))
        return pd.concat([prediction.rename("prediction"), chances.add_prefix("p_")], axis=1)

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        """`rated_by` names the blend or the classifier that each row's inputs allowed."""
        found = self._chances(rows)
        usable = pd.concat({name: found[name].dropna() for name in self.served}, names=["rated_by", None]).reset_index(
            "rated_by"
        )
        first = usable[~usable.index.duplicated()].reindex(rows.index)
        ledger.count("input", "neither ratios nor a recent document, so left unscored", first["rated_by"].isna().sum())
        return self._table(first[list(self.classes)]).assign(rated_by=first["rated_by"])

    def predict_heads(self, rows: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
        return {name: self._table(own) for name, own in self._chances(rows).items() if name != "all"}

    def explain(self) -> Sequence[Table]:
        tables = []
        if self.blends:
            weights = pd.Series(self.blends["all"].weights).pipe(lambda own: own / own.sum())
            tables.append(
                Table(
                    "heads",
                    "Each head's share of the served stack.",
                    weights.rename_axis("head").reset_index(name="share"),
                )
            )
        if len(topics := pd.DataFrame(self.tables.get("topics"))):
            caption = (
                "The topics that go most with the outcome, by rank correlation over firms, in the served model's "
                "training rows. Documents are nearest by cosine. An LSA topic also has an opposite end."
            )
            tables += [
                Table("top_topics", caption, topics.groupby("model").head(TOPICS_SHOWN), quotes=True),
                Table("topics", "Every topic.", topics, in_report=False, quotes=True),
            ]
        if len(near := pd.DataFrame(self.tables.get("near_terms"))):
            tables.append(Table("near_terms", "The terms nearest to each of model.near, by cosine.", near, quotes=True))
        return tables

    def save(self, folder: Path) -> None:
        blocks = self.blocks
        if blocks.encoder:
            blocks.encoder.save(folder / ENCODER)
        arrays = {f"heads/{name}": vars(head.scorer) for name, head in self.heads.items()}
        arrays |= {f"topics/{name}": {"idf": own.idf, "loadings": own.loadings} for name, own in blocks.topics.items()}
        flat = {f"{part}/{name}": np.ascontiguousarray(own) for part in arrays for name, own in arrays[part].items()}
        save_file(flat, folder / ARRAYS)
        settings = {name: getattr(self, name) for name in ("served", "classes", "cuts", "tables")} | {
            "heads": {
                name: {"blocks": own.blocks, "kind": type(own.scorer).__name__, "columns": own.columns}
                for name, own in self.heads.items()
            },
            "blends": {name: asdict(own) for name, own in self.blends.items()},
            "ratios": asdict(blocks.ratios),
            "topics": {name: {"terms": own.terms, "method": own.method} for name, own in blocks.topics.items()},
            "scaling": blocks.scaling,
            "precision": blocks.encoder and blocks.encoder.precision,
        }
        (folder / SETTINGS).write_text(json.dumps(settings))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved, arrays = json.loads((folder / SETTINGS).read_text()), defaultdict[str, dict[str, Any]](dict)
        for key, array in load_file(folder / ARRAYS).items():
            part, _, name = key.rpartition("/")
            arrays[part][name] = array
        heads = {
            name: Head(own["blocks"], KINDS[own["kind"]](**arrays[f"heads/{name}"]), own["columns"])
            for name, own in saved.pop("heads").items()
        }
        blends = {name: Blend(**own) for name, own in saved.pop("blends").items()}
        topics = {name: Topics(**own, **arrays[f"topics/{name}"]) for name, own in saved.pop("topics").items()}
        encoder = None
        if fitted_in := saved.pop("precision"):
            from ..features.vectors import SentenceEncoder

            encoder = SentenceEncoder(folder / ENCODER, accelerator, precision or fitted_in)
        return cls(Blocks(Ratios(**saved.pop("ratios")), topics, encoder, saved.pop("scaling")), heads, blends, **saved)

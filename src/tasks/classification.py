"""How well each model labels unseen texts, and whether the served one beats the baselines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..contracts import Chart, Findings, RunView, Skipped, Table
from ..ledger import Ledger
from ..readers.labels import OTHER, ordered
from ..stats.bootstrap import Estimate, bootstrap
from ..stats.classification import Classified, mcnemar, wilson_interval
from .charts import literal, panels
from .measuring import split_metrics

HEADLINE = ("accuracy", "precision", "recall", "f1", "auc", "ece")
LOSSES = ("ece", "brier", "log_loss")
FEWEST_IN_BIN = 5


@dataclass(frozen=True)
class Classification:
    """The options are described in conf/task/classification.yaml."""

    focus: str | None

    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        return {name: name not in LOSSES for name in (*HEADLINE, *LOSSES)}

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        with np.errstate(invalid="ignore"):
            values = self._classified(rows, self._classes(rows)).metrics(np.ones((1, len(rows))))
        return {name: float(value[0]) for name, value in values.items()}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        rows = view.predictions[view.predictions["split"] != "predict"]
        if not (rows["split"] == "test").any():
            raise Skipped("there are no labelled texts to test on (data.labelled or data.test)")
        classes = self._classes(rows)
        findings = Findings("Does the classifier read sentiment?")
        findings.metrics = split_metrics(self, rows)

        test = {
            model: part.sort_values("id") for model, part in rows[rows["split"] == "test"].groupby("model", sort=False)
        }
        models = {model: self._classified(part, classes) for model, part in test.items()}
        groups = test[view.served]["id"].map(view.inputs["labelled"].set_index("id")["group"]).to_numpy()
        scores = {model: _scores(classified, groups, view.seed) for model, classified in models.items()}
        comparison = _comparison(models, view.served, groups, view.seed)

        findings.answer = _answer(view.served, scores, comparison, len(groups))
        if self.focus:
            findings.answer.append(_focus_answer(self.focus, scores[view.served], test[view.served]["fold"].nunique()))
        findings.summary = pd.DataFrame(
            {"model": model} | {name: estimates[name].value for name in HEADLINE} for model, estimates in scores.items()
        )
        findings.evidence = _evidence(view, models, scores, comparison, classes)
        if differing := _differing(view.inputs["labelled"], test):
            self._by_entity(findings, differing, view)
        if rows["fold"].nunique() > 1:
            findings.evidence.append(self._by_fold(rows[rows["split"] == "test"]))
        return findings

    def _classes(self, rows: pd.DataFrame) -> list[str]:
        if self.focus:
            return [self.focus, OTHER]
        return ordered([*rows["target"].unique(), *(name[2:] for name in rows if name.startswith("p_"))])

    def _classified(self, rows: pd.DataFrame, classes: list[str]) -> Classified:
        probabilities = rows.reindex(columns=[f"p_{name}" for name in classes]).fillna(0.0).to_numpy()
        if self.focus:
            # A model from elsewhere may know more classes, which all count as the rest.
            truth, predicted = ((rows[column] != self.focus).to_numpy(int) for column in ("target", "prediction"))
            return Classified(truth, predicted, np.c_[probabilities[:, 0], 1 - probabilities[:, 0]], focus=0)
        truth, predicted = (pd.Index(classes).get_indexer(rows[column]) for column in ("target", "prediction"))
        return Classified(truth, predicted, probabilities)

    def _by_entity(self, findings: Findings, differing: Mapping[str, pd.DataFrame], view: RunView) -> None:
        accuracy = {model: float((own["target"] == own["prediction"]).mean()) for model, own in differing.items()}
        rows = differing[view.served]
        ceiling = rows.groupby(["text", "target"]).size().groupby("text").max().sum() / len(rows)
        findings.metrics |= {f"test/{model}/accuracy_differing": own for model, own in accuracy.items()}
        findings.answer.append(
            f"A row is a company and a text. On the {len(rows):,} whose text is better news for one company than for "
            f"another, {view.served} gets {accuracy[view.served]:.1%}. One label a text could get {ceiling:.1%} at "
            "most."
        )
        table = pd.DataFrame([*accuracy.items(), ("one label a text, at best", ceiling)], columns=["model", "accuracy"])
        caption = "Accuracy on the test texts whose companies have different labels."
        findings.evidence.insert(2, Table("by_entity", caption, table.assign(rows=len(rows))))

    def _by_fold(self, test: pd.DataFrame) -> Table:
        folds = pd.DataFrame(
            {"model": model, "fold": fold, "texts": len(part)} | dict(self.measure(part))
            for (model, fold), part in test.groupby(["model", "fold"])
        )
        return Table("by_fold", "Test metrics in each fold. The other tables pool the folds.", folds, in_report=False)


def _differing(labelled: pd.DataFrame, test: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Each model's test rows whose text has several labels, if there are any."""
    texts = labelled[labelled.groupby("text")["target"].transform("nunique") > 1][["id", "text"]]
    return {model: own for model, rows in test.items() if len(own := rows.merge(texts, on="id"))}


def _focus_answer(focus: str, scores: Mapping[str, Estimate], folds: int) -> str:
    auc, f1 = (f"{own.value:.3f} ({own.low:.3f} to {own.high:.3f})" for own in (scores["auc"], scores["f1"]))
    pooled = f", each text judged by the one of {folds} folds that held it out" if folds > 1 else ""
    return f"For {focus} against the rest, the AUC is {auc} and F1 is {f1}{pooled}."


def _scores(classified: Classified, groups: np.ndarray, seed: int) -> dict[str, Estimate]:
    scores = bootstrap(classified.metrics, groups, seed)
    low, high = wilson_interval(classified)
    return scores | {"accuracy": replace(scores["accuracy"], low=low, high=high)}


def _comparison(models: Mapping[str, Classified], served: str, groups: np.ndarray, seed: int) -> pd.DataFrame:
    gains = {name: models[served].right.astype(float) - other.right for name, other in models.items() if name != served}
    estimates = bootstrap(
        lambda weights: {n: weights @ gain / weights.sum(1) for n, gain in gains.items()}, groups, seed
    )
    return pd.DataFrame(
        [
            (served, name, gain.value, gain.low, gain.high, mcnemar(models[served], models[name]))
            for name, gain in estimates.items()
        ],
        columns=["model", "baseline", "accuracy_gain", "low", "high", "p_value"],
    )


def _answer(served: str, scores: Mapping[str, dict[str, Estimate]], comparison: pd.DataFrame, count: int) -> list[str]:
    own = scores[served]["accuracy"]
    accuracy = (
        f"{served} labels {own.value:.1%} of {count:,} unseen texts correctly (95% interval {own.low:.1%} to "
        f"{own.high:.1%}). This is a cross-section of texts, not a forecast."
    )
    if comparison.empty:
        return ["There is no baseline to judge by: baselines need texts to train on (data.labelled).", accuracy]
    closest = comparison.loc[comparison["accuracy_gain"].idxmin()]
    if closest["p_value"] >= 0.05:
        verdict = "cannot be told apart from"
    else:
        verdict = "beats" if closest["accuracy_gain"] > 0 else "does worse than"
    return [
        f"The classifier {verdict} the best baseline.",
        accuracy,
        f"That baseline, {closest['baseline']}, gets {scores[closest['baseline']]['accuracy'].value:.1%} on the same "
        f"texts: a difference of {100 * closest['accuracy_gain']:+.1f} points ({100 * closest['low']:+.1f} to "
        f"{100 * closest['high']:+.1f}; McNemar p = {closest['p_value']:.2g}).",
    ]


def _evidence(
    view: RunView,
    models: Mapping[str, Classified],
    scores: Mapping[str, dict[str, Estimate]],
    comparison: pd.DataFrame,
    classes: list[str],
) -> list[Table | Chart]:
    quality = pd.DataFrame(
        {"metric": name, "model": model} | vars(scores[model][name]) for name in scores[view.served] for model in scores
    )
    served, labelled = models[view.served], view.inputs["labelled"]
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(confusion, (served.truth, served.predicted), 1)
    labels = pd.crosstab([labelled["label"], labelled["target"].rename("class")], labelled["split"])
    # A stack's heads would crowd the chart.
    calibration = _calibration({name: own for name, own in models.items() if not name.startswith(f"{view.served}_")})
    scope = "means over classes" if served.focus is None else f"those of the class {classes[served.focus]}"
    return [
        Table(
            "classification",
            "Test metrics with 95% intervals (Wilson for accuracy, else bootstrap). Precision, recall, F1 and AUC are "
            f"{scope}. ECE, Brier score and log loss measure calibration: lower is better.",
            quality,
        ),
        Table("comparison", "Accuracy over each baseline on the same texts, with McNemar's exact test.", comparison),
        Table(
            "confusion",
            f"Test texts by true class (rows) and the class that {view.served} gave them (columns).",
            pd.DataFrame(confusion, index=pd.Index(classes, name="true class"), columns=classes).reset_index(),
        ),
        _calibration_chart(calibration),
        Table("calibration", "The calibration chart's points.", calibration, in_report=False),
        Table(
            "labels",
            "Labels as the files spell them, the class that each was read as, and its texts in each split.",
            labels[[split for split in ("train", "val", "test") if split in labels]].reset_index(),
        ),
    ]


def _calibration(models: Mapping[str, Classified]) -> pd.DataFrame:
    rows = pd.concat(
        pd.DataFrame({"model": model, "bin": each.bins, "confidence": each.confidence, "right": each.right})
        for model, each in models.items()
    )
    table = rows.groupby(["model", "bin"]).agg(
        confidence=("confidence", "mean"), accuracy=("right", "mean"), texts=("right", "size")
    )
    return table.loc[list(models)].reset_index().drop(columns="bin")


def _calibration_chart(calibration: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=3.4)
    axes.plot([0, 1], [0, 1], color="black", linewidth=0.6, linestyle=":")
    for model, points in calibration.groupby("model", sort=False):
        shown = points[points["texts"] >= FEWEST_IN_BIN]
        axes.plot(shown["confidence"], shown["accuracy"], marker="o", label=literal(model))
    axes.set(xlabel="Stated confidence", ylabel="Share correct", xlim=(min(0.3, calibration["confidence"].min()), 1.01))
    axes.legend(frameon=False)
    return Chart("calibration", "Calibration on test texts. An honest model lies on the dotted line.", figure)

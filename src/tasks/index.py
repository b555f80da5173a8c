"""The corporate sentiment index: the share of optimistic paragraphs in each letter, averaged over letters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ..contracts import Explained, Findings, RunView, Skipped, Table
from ..errors import InputError, listed
from ..ledger import Ledger
from ..stats.bootstrap import mean_share_interval
from .index_charts import group_chart, history_chart
from .training_overlap import EXCLUDED, OUT_OF_SAMPLE_INDEX, add_edited_copies, is_training_text, locate_training_texts

MARKET, UNDATED = "market", "undated"
COLUMNS = ("period", "group", "score", "low", "high", "change", "probability", "letters", "paragraphs", "known")
MOST_ROWS_SHOWN = 120
# A period with this fraction of its paragraphs among the training texts is in no test.
MAX_LABELLED_FRACTION = 0.05


@dataclass(frozen=True)
class SentimentIndex:
    """The options are described in conf/task/index.yaml."""

    quoted: PositiveInt
    caveats: list[str]

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        return {"index": COLUMNS}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        if "letters" not in view.inputs:
            raise Skipped("no letters were given (data.letters)")
        scored = view.predictions.query("model == @view.served and split == 'predict'")
        outputs = scored.set_index("id").reindex(columns=["prediction", "p_positive", "unread"])
        paragraphs = view.inputs["paragraphs"].join(outputs, on="id").rename(columns={"p_positive": "probability"})
        letters, unread = _readable(_letter_scores(view.inputs["letters"], paragraphs), ledger)
        paragraphs = paragraphs[paragraphs["letter"].isin(letters["id"])]
        index = _index(letters, view.seed)
        latest = index[index["period"] == index["period"].iloc[-1]]

        findings = Findings(
            "How optimistic are the letters?",
            _answer(index, latest),
            [*self.caveats, *unread, *_warnings(view, letters)],
        )
        findings.summary = latest[["period", "group", "score", "low", "high", "change", "probability", "letters"]]
        findings.metrics = {
            f"index/{row.period}": float(row.score) for row in index[index["group"] == MARKET].itertuples()
        }
        findings.evidence += [history_chart(index, MARKET)] if index["period"].nunique() > 1 else []
        findings.evidence += [group_chart(latest)] if len(latest) > 1 else []
        findings.evidence += self._tables(index, letters, paragraphs)
        if "series" in view.inputs:
            findings.evidence += _build_out_of_sample_index(index, letters, paragraphs, view, ledger)
        if isinstance(predictor := view.predictors.get((view.served, scored["fold"].iloc[0])), Explained):
            findings.evidence += predictor.explain()
        return findings

    def _tables(self, index: pd.DataFrame, letters: pd.DataFrame, paragraphs: pd.DataFrame) -> list[Table]:
        letters = letters.assign(period=_written(letters["period"]))
        paragraphs = paragraphs.assign(period=paragraphs["letter"].map(letters.set_index("id")["period"]))
        ranked = paragraphs.drop_duplicates("text").sort_values("probability", ascending=False, kind="stable")
        ends = {"most": ranked.head(self.quoted), "least": ranked.iloc[self.quoted :].tail(self.quoted)[::-1]}
        extremes = pd.concat(ends, names=["optimistic"]).reset_index("optimistic")
        shown = ["entity", "period", "score", "paragraphs", "probability", "industry", "role", "weight", "id"]
        return [
            Table(
                "index",
                "score is the mean over letters of their share of optimistic paragraphs, with a 95% interval from "
                "resampling letters and their paragraphs. change is on the year before. probability is the same mean "
                "with no threshold. known is the period by which the letters had come out.",
                index,
                in_report=len(index) <= MOST_ROWS_SHOWN,
            ),
            Table("index_letters", "Each letter's score.", letters[shown], in_report=len(letters) <= MOST_ROWS_SHOWN),
            Table(
                "extreme_paragraphs",
                "The most and the least optimistic paragraphs.",
                extremes[["optimistic", "entity", "period", "probability", "text"]],
                quotes=True,
            ),
            Table(
                "paragraphs",
                "Every paragraph as it was recovered and scored.",
                paragraphs[["id", "entity", "period", "prediction", "probability", "text"]],
                in_report=False,
                quotes=True,
            ),
        ]


def _letter_scores(letters: pd.DataFrame, paragraphs: pd.DataFrame) -> pd.DataFrame:
    scores = (
        paragraphs.assign(optimistic=paragraphs["prediction"] == "positive")
        .groupby("letter")
        .agg(score=("optimistic", "mean"), paragraphs=("optimistic", "size"), probability=("probability", "mean"))
    )
    unread = paragraphs["unread"].astype(float).groupby(paragraphs["letter"]).mean()
    return letters.join(scores.assign(unread=unread), on="id")


def _readable(letters: pd.DataFrame, ledger: Ledger) -> tuple[pd.DataFrame, list[str]]:
    """Less the letters of which the model says that it could not read most paragraphs, with a warning."""
    if (unread := letters["unread"] > 0.5).all():
        raise InputError("The model knows few of the letters' words. Train one on texts in their language.")
    warning = f"Left out, as the model knows few of their words: {listed(letters.loc[unread, 'id'])}."
    return ledger.drop(letters, unread, "letters", "in a language that the model cannot read"), [warning] * int(
        unread.any()
    )


def _index(letters: pd.DataFrame, seed: int) -> pd.DataFrame:
    industries = letters.dropna(subset="industry")
    # An industry may be called market too.
    names = industries["industry"].replace(MARKET, f"{MARKET} (industry)")
    grouped = pd.concat([letters.assign(group=MARKET), industries.assign(group=names).sort_values("group")])
    index = pd.DataFrame(
        {"period": period, "group": group} | _mean(own, seed)
        for (period, group), own in grouped.groupby(["period", "group"], sort=False, dropna=False)
    ).sort_values("period", kind="stable", ignore_index=True)
    if letters["period"].isna().all():
        return index.assign(period=UNDATED, change=np.nan, known=UNDATED)[list(COLUMNS)]
    year_before = (index["period"].dt.start_time - pd.DateOffset(years=1)).dt.to_period(index["period"].dt.freq)
    earlier = index.set_index(["period", "group"])["score"].reindex(zip(year_before, index["group"], strict=True))
    # One delay for all periods, so that the series stays evenly spaced.
    delay = max(int((letters["known"].astype("int64") - letters["period"].astype("int64")).max()), 0)
    written = {"period": _written(index["period"]), "known": _written(index["period"] + delay)}
    return index.assign(change=index["score"] - earlier.to_numpy(), **written)[list(COLUMNS)]


def _build_out_of_sample_index(
    index: pd.DataFrame, letters: pd.DataFrame, paragraphs: pd.DataFrame, view: RunView, ledger: Ledger
) -> list[Table]:
    """Return `index` without the letters of any firm and period that has a training text. Empty if none has."""
    fitted_on = add_edited_copies(paragraphs, view)
    is_labelled = is_training_text(paragraphs, fitted_on)
    training = locate_training_texts(paragraphs, fitted_on)
    frequency = letters["period"].dt.freq

    def get_keys(entities: pd.Series, times: pd.Series) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([entities, times.dt.tz_localize(None).dt.to_period(frequency)])

    mask = get_keys(letters["entity"], letters["start"]).isin(get_keys(training["entity"], training["time"]))
    mask |= letters["id"].isin(paragraphs.loc[is_labelled, "letter"])
    if not mask.any():
        return []
    reason = "excluded from the VAR, as the model was trained on a text of that firm and period"
    remaining = ledger.drop(letters, mask, "letters", reason)
    scores = (_index(remaining, view.seed) if len(remaining) else index.iloc[:0]).set_index(["period", "group"])
    table = index[["period", "group", "known"]].join(scores[["score", "probability", "letters"]], ["period", "group"])
    # All firms are tested against one outcome, so the labels of enough paragraphs reach the other firms' letters too.
    fractions = is_labelled.groupby(paragraphs["letter"].map(_written(letters.set_index("id")["period"]))).mean()
    table[EXCLUDED] = table["score"].isna() | (table["period"].map(fractions) >= MAX_LABELLED_FRACTION)
    note = (
        f"The model was trained or validated on texts of {mask.sum():,} of the {len(letters):,} letters' firms and "
        "periods. The tested index is computed without those letters."
    )
    caption = "The index that the VAR tests, without the letters of any firm and period that has a training text."
    return [Table(OUT_OF_SAMPLE_INDEX, caption, table, in_report=False, notes=(note,))]


def _written(periods: pd.Series) -> pd.Series:
    return periods.astype("str").where(periods.notna(), UNDATED)


def _mean(letters: pd.DataFrame, seed: int) -> dict[str, float]:
    shares, sizes, weights = (letters[name].to_numpy() for name in ("score", "paragraphs", "weight"))
    low, high = mean_share_interval(shares, sizes, weights, seed)
    return {
        "score": float(np.average(shares, weights=weights)),
        "low": low,
        "high": high,
        "probability": float(np.average(letters["probability"], weights=weights)),
        "letters": len(letters),
        "paragraphs": int(sizes.sum()),
    }


def _answer(index: pd.DataFrame, latest: pd.DataFrame) -> list[str]:
    now, industries, history = latest.iloc[0], latest.iloc[1:].set_index("group"), index[index["group"] == MARKET]
    when = "" if now["period"] == UNDATED else f" for {now['period']}"
    change = "" if np.isnan(now["change"]) else f", {now['change']:+.2f} on the year before"
    lines = [
        f"The index{when} is {now['score']:.2f}{change}.",
        f"That is the mean share of optimistic paragraphs in {now['letters']:,} letter{'s' * int(now['letters'] > 1)} "
        f"(95% interval {now['low']:.2f} to {now['high']:.2f}). With no threshold, the mean probability is "
        f"{now['probability']:.2f}. The interval does not allow for the classifier's errors.",
    ]
    for what, scores in (("industries", industries["score"]), ("periods", history.set_index("period")["score"])):
        if len(scores) > 1:
            lines.append(
                f"Of {len(scores)} {what}, {scores.idxmax()} is highest ({scores.max():.2f}) and {scores.idxmin()} "
                f"lowest ({scores.min():.2f})."
            )
    return lines


def _warnings(view: RunView, letters: pd.DataFrame) -> list[str]:
    paragraphs, warnings = view.inputs["paragraphs"], []
    if repeats := int(is_training_text(paragraphs, view.fitted_on).sum()):
        warnings.append(
            f"{repeats:,} of the {len(paragraphs):,} paragraphs are labelled texts too, so their scores repeat labels."
        )
    if single := int((letters["paragraphs"] == 1).sum()):
        warnings.append(f"{single:,} of the {len(letters):,} letters have one paragraph, and so score 0 or 1.")
    return warnings

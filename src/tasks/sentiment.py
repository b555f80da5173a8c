"""Scored stories to one sentiment series a ticker, beside its closes and returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat

from ..contracts import Dated, Findings, RunView, Skipped, Table
from ..errors import InputError, listed
from ..ledger import Ledger
from ..stats.label_horizon import estimate_label_horizon
from .market_series import market_series
from .swings import swings_table
from .training_overlap import EXCLUDED, add_edited_copies, is_training_text, locate_training_texts

PERIODS = {"day": "D", "week": "W", "month": "M"}
# So many quiet periods at the end of one source do not cut the others short.
LAST_LULL = 5
PEER_WARNING = (
    " One ticker's label can also reveal the market's move. The tests control for that, but the forecast errors and "
    "the backtest do not."
)


@dataclass(frozen=True)
class SentimentSeries:
    """The options are described in conf/task/sentiment.yaml."""

    aggregate: Literal["sum", "mean"]
    timing: Literal["next_close", "paper"]
    frequency: Literal["day", "week", "month"]
    half_life: PositiveFloat | None
    quiet_days: Literal["zero", "carry"]
    swings: NonNegativeInt

    def __post_init__(self) -> None:
        if self.half_life and self.quiet_days == "carry":
            raise InputError("half_life and quiet_days=carry each say what becomes of old news. Choose one.")

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        market = ("close", "return", "volatility", "volume", "market_return")
        return {"sentiment_daily": ("sentiment", "n_news", "cumulative_sentiment", *market)}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        if "sessions" not in view.inputs:
            raise Skipped("no dated news was given (data.news)")
        rows, sessions = view.predictions, view.inputs["sessions"]
        scores = rows.loc[(rows["model"] == view.served) & (rows["split"] == "predict"), ["id", "score"]]
        stories = view.inputs["news"].merge(scores, on="id")
        prices = view.inputs.get("prices", pd.DataFrame(columns=["entity", "date"]))
        priced = {entity: own.set_index("date") for entity, own in prices.groupby("entity")}
        unpriced = pd.DataFrame(np.nan, sessions["date"], ["close", "volume"])
        spans = stories.groupby("source")["time"].agg(["min", "max"])
        # Without prices nothing is tested, and the series describes all the news.
        fitted_on = add_edited_copies(stories, view) if priced else view.fitted_on
        training = locate_training_texts(stories, fitted_on if priced else fitted_on.iloc[:0])
        training_times = dict(list(training.groupby("entity")["time"]))
        stories["is_training_text"] = is_training_text(stories, fitted_on)
        series, placed = {}, []
        for entity, entity_stories in stories.groupby("entity"):
            days, times = priced.get(entity, unpriced), training_times.get(entity, training["time"].iloc[:0])
            table, dated_stories = self._series(entity_stories, days, spans, sessions, times, ledger)
            table = table.join(market_series(days, table.index, view.inputs.get("market")))
            table[EXCLUDED] = table.pop(EXCLUDED)
            series[entity] = table.iloc[_covered(table.pop("story_count").to_numpy(), entity in priced)].reset_index()
            placed.append(dated_stories)
        table = pd.concat(series, names=["entity"]).reset_index("entity").reset_index(drop=True)
        table, horizon_warnings = _exclude_label_horizon(table)
        warnings = [*self._warnings(view), *_warn_of_overlap(view, stories, table), *horizon_warnings]
        findings = Findings("The sentiment series", warnings=warnings)
        if outside := [entity for entity, rows in series.items() if rows.empty]:
            findings.warnings.append(f"Skipped, as no story falls within their prices: {listed(outside)}.")
        coverage = table.groupby("entity", as_index=False).agg(
            first=("date", "min"),
            last=("date", "max"),
            periods=("date", "size"),
            periods_with_news=("n_news", np.count_nonzero),
            stories=("n_news", "sum"),
            mean_sentiment=("sentiment", "mean"),
        )
        findings.evidence = [
            Table("coverage", f"What each ticker's series holds. {self._caption}", coverage),
            *([swings_table(pd.concat(placed), self.swings)] if self.swings else []),
            Table("sentiment_daily", self._caption, table, in_report=False),
        ]
        return findings

    @property
    def _caption(self) -> str:
        quiet = "the last value" if self.quiet_days == "carry" else "0"
        decay = f" Earlier periods are added, with a half-life of {self.half_life:g}." if self.half_life else ""
        return (
            f"The {self.aggregate} of the stories' scores for each trading {self.frequency}; {quiet} where there are "
            f"none.{decay}"
        )

    def _series(
        self,
        stories: pd.DataFrame,
        days: pd.DataFrame,
        spans: pd.DataFrame,
        sessions: pd.DataFrame,
        training_times: pd.Series,
        ledger: Ledger,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One ticker's sentiment by date, and its stories with the `date` that each counts for.

        The periods of `training_times`, the times of the ticker's training texts, lose all their stories.
        """
        ends = self._period_ends(sessions["date"], sessions)
        dates = self._period_ends(days.index.to_series(), sessions).rename("date")
        # The calendar period before the first prices takes the earlier stories, which must not pile up on day one.
        before = ends[ends < days.index[0].to_period(PERIODS[self.frequency]).start_time][-1:]
        place = self.place(stories["time"], before.append(dates), sessions) - len(before)
        ledger.count("news", "scored, but before its ticker's first price", (place < 0).sum())
        ledger.count("news", "scored, but after its ticker's last close", (place >= len(dates)).sum())
        stories = stories.assign(place=place)[(place >= 0) & (place < len(dates))]
        story_count = np.bincount(stories["place"], minlength=len(dates))
        labelled_periods = self.place(training_times, before.append(dates), sessions) - len(before)
        label_scores = stories[stories["is_training_text"]].groupby("place")["score"].mean()
        stories = _drop_labelled_periods(stories, labelled_periods, ledger)
        sentiment = self._sentiment(stories, len(dates))
        columns = {
            "story_count": story_count,
            "label_score": label_scores.reindex(range(len(dates))).to_numpy(),
            # A label may be the outcome of its own period or of the next.
            EXCLUDED: np.isin(np.arange(len(dates)), [labelled_periods, labelled_periods + 1]),
            "sentiment": sentiment,
            "n_news": np.bincount(stories["place"], minlength=len(dates)),
            "cumulative_sentiment": sentiment.cumsum(),
            "next_date": pd.Series(dates[1:].append(ends[ends > dates.max()][:1])).reindex(range(len(dates))).array,
        }
        for source, span in spans.iterrows() if len(spans) > 1 else ():
            # Before a source's feed begins and after it ends, its silence is no data.
            first, last = self.place(span.astype(stories["time"].dtype), dates, sessions)
            own = self._sentiment(stories[stories["source"] == source], len(dates))
            fed = (np.arange(len(dates)) >= first) & (np.arange(len(dates)) <= last + LAST_LULL)
            columns[f"sentiment_{source}"] = np.where(fed, own, np.nan)
        return pd.DataFrame(columns, dates), stories.assign(date=dates[stories["place"]])

    def _sentiment(self, stories: pd.DataFrame, periods: int) -> np.ndarray:
        count = np.bincount(stories["place"], minlength=periods)
        total = np.bincount(stories["place"], stories["score"], minlength=periods).astype(float)
        values = total if self.aggregate == "sum" else total / np.maximum(count, 1)
        if self.quiet_days == "carry":
            return values[np.maximum.accumulate(np.arange(periods) * (count > 0))]
        if self.half_life:
            kept = 0.5 ** (1 / self.half_life)
            return np.fromiter(accumulate(values, lambda past, new: kept * past + new), float, periods)
        return values

    def _period_ends(self, dates: pd.Series, sessions: pd.DataFrame) -> pd.DatetimeIndex:
        """The last of the dates in each period, less a final period that has trading days still to come."""
        periods = dates.dt.to_period(PERIODS[self.frequency])
        ends = pd.DatetimeIndex(dates[~periods.duplicated(keep="last")])
        to_come = sessions["date"].between(ends[-1], periods.iloc[-1].end_time, inclusive="right")
        return ends[:-1] if to_come.any() else ends

    def place(self, times: pd.Series, dates: pd.DatetimeIndex, sessions: pd.DataFrame) -> np.ndarray:
        """Which of the trading dates each story counts for: their number if it comes after them all."""
        closes = pd.DatetimeIndex(sessions.set_index("date")["close"][dates])
        if self.timing == "next_close":
            return np.asarray(closes.searchsorted(times, side="right"))
        local_day = times.dt.tz_convert(closes.tz).dt.tz_localize(None).dt.normalize()
        traded = sessions["date"].to_numpy()[np.maximum(sessions["date"].searchsorted(local_day, side="right") - 1, 0)]
        return np.asarray(dates.searchsorted(traded))

    def _warnings(self, view: RunView) -> list[str]:
        warnings = []
        if self.timing == "paper":
            warnings.append(
                "Look-ahead: as in the paper, news from after a close counts for the trading day that has just "
                "closed. Nobody could have traded on it at that close, so the tests and forecasts flatter."
            )
        news = view.inputs["news"]
        served = [own for (name, _), own in view.predictors.items() if name == view.served]
        for read in {own.read_until for own in served if isinstance(own, Dated)} - {None}:
            if known := int((news["time"] <= pd.Timestamp(read)).sum()):
                warnings.append(
                    f"The encoder was pre-trained on text up to {pd.Timestamp(read):%Y-%m-%d}, and so may know what "
                    f"followed {known:,} of the {len(news):,} stories. Pre-train with data.until before the first."
                )
        return warnings


def _drop_labelled_periods(stories: pd.DataFrame, labelled_periods: np.ndarray, ledger: Ledger) -> pd.DataFrame:
    mask = stories["place"].isin(labelled_periods)
    ledger.count("news", "excluded as a training or validation text", (mask & stories["is_training_text"]).sum())
    reason = "excluded for sharing its ticker and period with a training or validation text"
    ledger.count("news", reason, (mask & ~stories["is_training_text"]).sum())
    return stories[~mask]


def _exclude_label_horizon(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return `table` with EXCLUDED extended over all the periods that the labels reflect, and a warning if several.

    `label_score`, the score of a period's training texts, stands for their labels and is removed.
    """
    horizon = estimate_label_horizon(table["label_score"], table["return"], table["entity"], table["date"])
    table = table.drop(columns="label_score")
    if horizon == 1:
        return table, []
    is_excluded = table.groupby("entity")[EXCLUDED].rolling(horizon, min_periods=1).max().droplevel("entity") > 0
    warning = f"The labels correlate with the returns of the next {horizon} periods, so all of those are excluded."
    return table.assign(**{EXCLUDED: is_excluded}), [warning]


def _warn_of_overlap(view: RunView, news: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    count = int(news["is_training_text"].sum())
    overlap = f"The classifier was trained or validated on {count:,} of the {len(news):,} stories"
    if excluded_count := int(table[EXCLUDED].sum()):
        return [
            f"{overlap if count else 'Some labelled texts are dated within the news of their ticker'}. No story of "
            f"such a ticker and period is in the series, and {excluded_count:,} of the {len(table):,} periods are in "
            "no test, forecast or backtest, since their outcome may be a label."
            + PEER_WARNING
            * (news["entity"].nunique() > 1)
        ]
    if count and "prices" not in view.inputs:
        return [f"{overlap}, so their scores partly repeat their labels. Do not test this series against outcomes."]
    return []


def _covered(n_news: np.ndarray, priced: bool) -> slice:
    """From the first story to the last: outside them, no news means no data, not neutral news.

    A quiet end no longer than an earlier lull is kept, so that the next forecast starts from the last close.
    """
    days = np.flatnonzero(n_news)
    if not len(days):
        return slice(0, 0)
    lull = np.diff(days).max(initial=1) - 1
    quiet_end = priced and len(n_news) - 1 - days[-1] <= lull
    return slice(days[0], None if quiet_end else days[-1] + 1)

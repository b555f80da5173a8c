"""How often the verdict rejects when labels are next-period returns and overlap the news. Simulated, with no effect.

Each panel goes through the datamodule, the SVM, the sentiment series and the VAR of `experiment=bvanet`.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tonecast.console import progress
from tonecast.contracts import FitContext, RunView, Table
from tonecast.ledger import Ledger
from tonecast.readers.calendars import sessions
from tonecast.runs.components import build_data, build_experiment
from tonecast.runs.config import compose_experiment
from tonecast.samples.garch import garch_noise
from tonecast.workers import in_workers

PANEL_COUNT, TICKER_COUNT, DAY_COUNT = 200, 4, 500
LABELLED_FRACTIONS = (0.01, 0.05, 0.1, 0.2)
STORIES_PER_DAY, WORDS_PER_EVENT, VOCABULARY_SIZE = 2, 3, 20_000
# The probability that a ticker's event continues for another day.
EVENT_PERSISTENCE = 0.5


def simulate_panel(rng: np.random.Generator, ticker_count: int, day_count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return news, each story with the sign of the next return as its `label`, and prices that no story forecasts.

    Stories about one event share words, as do all stories of one day, and returns share a market factor.
    """
    days = sessions("XNYS", pd.Timestamp("2021-01-04"), pd.Timestamp("2024-12-31"))[:day_count]
    vocabulary = np.array(
        ["".join(word) for word in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (VOCABULARY_SIZE, 6))]
    )
    market_returns, market_words = garch_noise(day_count, rng), rng.choice(vocabulary, (day_count, 1))
    news, prices = [], []
    for ticker in (f"SIM{index}" for index in range(ticker_count)):
        returns = 0.01 * (0.5 * market_returns + garch_noise(day_count, rng))
        events = (rng.random(day_count) > EVENT_PERSISTENCE).cumsum()
        event_words = rng.choice(vocabulary, (day_count + 1, WORDS_PER_EVENT))[events]
        indices = np.repeat(np.arange(day_count - 1), rng.poisson(STORIES_PER_DAY, day_count - 1))
        words = np.hstack([event_words[indices], market_words[indices], rng.choice(vocabulary, (len(indices), 3))])
        times = days["close"].array[indices] - pd.to_timedelta(rng.integers(1, 600, len(indices)), unit="min")
        labels = np.where(returns[indices + 1] > 0, "positive", "negative")
        news.append(pd.DataFrame({"ticker": ticker, "time": times, "text": map(" ".join, words), "label": labels}))
        prices.append(pd.DataFrame({"ticker": ticker, "date": days["date"], "adj_close": np.exp(returns.cumsum())}))
    return pd.concat(news, ignore_index=True), pd.concat(prices, ignore_index=True)


def run_panel(seed: int) -> dict[str, float]:
    """Return 1 for a "yes", 0 for a "no" and NaN for no verdict, with and without the exclusion of training texts."""
    fraction, is_dated = LABELLED_FRACTIONS[seed % len(LABELLED_FRACTIONS)], seed // len(LABELLED_FRACTIONS) % 2
    news, prices = simulate_panel(np.random.default_rng(seed), TICKER_COUNT, DAY_COUNT)
    labelled = news.sample(frac=fraction, random_state=seed)
    tables = {"labelled": labelled if is_dated else labelled[["text", "label"]], "news": news, "prices": prices}
    ledger = Ledger()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for role, table in tables.items():
            table.to_csv(directory / f"{role}.csv", index=False)
        config = compose_experiment("bvanet", "model=svm", *(f"data.{role}={directory / role}.csv" for role in tables))
        data = build_data(config)
        data.load(ledger)
        experiment, (fold,) = build_experiment(config, data), data.folds()
        context = FitContext("svm", seed, ledger, directory, directory, lambda *_: None)
        predictor = experiment.models["svm"].fit(data, fold, context)
    predictions = fold.predict.join(predictor.predict(fold.predict, ledger)).assign(model="svm", split="predict")
    fitted_on = pd.concat([fold.train, fold.val])
    result = {"labelled fraction": fraction}
    for name, rows in (("excluded", fitted_on), ("not excluded", fitted_on.iloc[:0])):
        view = RunView(seed, "svm", predictions, rows, data.inputs, {}, {})
        evidence = experiment.tasks["sentiment"].run(view, ledger).evidence
        view = replace(view, tables={item.name: item.rows for item in evidence if isinstance(item, Table)})
        answer = replace(experiment.tasks["var"], brief=True).run(view, ledger).answer[0]
        result[name] = 1.0 if answer.startswith("Yes") else 0.0 if answer.startswith("No:") else np.nan
    return result


def main() -> None:
    results = []
    with progress("Simulating", PANEL_COUNT) as advance:
        for result in in_workers(run_panel, list(range(PANEL_COUNT)), 10):
            results.append(result)
            advance(1)
    table = pd.DataFrame(results).set_index("labelled fraction")
    groups = pd.concat([table, table.set_axis(["all"] * len(table))]).groupby(level=0, sort=False)
    print(pd.concat({"verdicts": groups.count(), "per cent yes": 100 * groups.mean()}, axis=1).round(1).to_string())


if __name__ == "__main__":
    main()

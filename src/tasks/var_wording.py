"""The VAR's findings in plain words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ..contracts import Table
from ..errors import listed
from .var_entity import Outcome

# In the report's order.
CAPTIONS = {
    "panel": "One test for all: their coefficients pooled, with errors clustered by date and a half-panel jackknife. "
    "“Beyond the market” allows for the others' mean move in the same period and before, so it asks whether the cause "
    "tells one from another. “With the market” also credits forecasts of their common move.",
    "verdict": "One robust Granger test for each, at the lag that {criterion} picks. p_holm allows for their number. "
    "mse_ratio is the walk-forward squared error over that of the same model without the cause: under 1 is a gain.",
    "skipped": "Left out of the analysis.",
    "forecast_accuracy": "Walk-forward forecasts, one step ahead, with the lag chosen and the model fitted anew on "
    "earlier periods alone. Errors are in the price where there is one (MAPE and SMAPE in per cent). direction is the "
    "share of moves called rightly, and always_up what calling every move a rise gets. "
    "own_past is the same model without the cause.",
    "clark_west": "Clark-West tests of the VAR against each benchmark. The null: its extra terms forecast nothing.",
    "rivals": "Diebold-Mariano tests of the VAR against each rival. The null: it is no better.",
    "next_forecast": "The forecast for the period after the data, with a 95% interval that follows recent volatility.",
    "correlation": "The paper's correlation of levels, beside that of their changes in the same period. Any two trends "
    "correlate, so only the second says anything, and it does not say which series moved first.",
    "granger": "Granger tests both ways: F with the HC3 covariance, then the classical F. Only the chosen lag counts "
    "towards the verdict, since the smallest of many p-values misleads.",
    "exogeneity": "Block exogeneity: the same restrictions as chi-squared Wald tests, with the HC3 covariance.",
    "stationarity": "Unit-root tests. KPSS's p-values are known only from 0.01 to 0.1, and are clipped to that range.",
    "lag_order": "Lag selection. The chosen lag has the lowest {criterion} from lag 1 up.",
    "coefficients": "The VAR at the chosen lag, with HC3 standard errors.",
    "diagnostics": "Stability and residual checks. Fat tails and changing volatility are usual, and the verdict's test "
    "allows for them.",
    "impulse_responses": "Orthogonalised impulse responses with 95% bands.",
    "variance_decomposition": "The share of each series' forecast error variance that each shock accounts for.",
    "forecasts": "Every walk-forward forecast.",
}
BEYOND_THE_MARKET = "beyond the market"
LONG = ("impulse_responses", "forecasts")


def captioned(tables: Mapping[str, pd.DataFrame], criterion: str, prefix: str) -> list[Table]:
    return [
        Table(prefix + name, caption.format(criterion=criterion.upper()), tables[name], in_report=name not in LONG)
        for name, caption in CAPTIONS.items()
        if name in tables
    ]


def skips(reasons: Mapping[str, str]) -> list[str]:
    by_reason = pd.Series(list(reasons), dtype="str").groupby(pd.Series(list(reasons.values()))) if reasons else []
    return [f"Skipped {listed(entities)}: {reason}." for reason, entities in by_reason]


def left_out(outcomes: Mapping[str, Outcome], analysed: Iterable[str]) -> list[str]:
    by_reason = defaultdict(list)
    for entity in analysed:
        for reason in outcomes[entity].reasons:
            by_reason[reason].append(entity)
    return [f"The VAR of {listed(entities)} goes without {reason}." for reason, entities in by_reason.items()]


def answer(verdict: pd.DataFrame, cause: str, effect: str, criterion: str, alpha: float) -> list[str]:
    """The verdict for each entity, its method, and what happened out of sample."""
    found, tests, count = verdict[verdict["forecasts"]], len(verdict), verdict["entity"].nunique()
    correction = f", after correcting for {tests} such tests" if tests > 1 else ""
    method = f"a Granger test at the lag that {criterion.upper()} picks, robust to changing volatility{correction}"
    if found.empty:
        lines = [
            f"No: there is no evidence that {cause} forecasts {effect} for {listed(verdict['entity'].unique(), 6)}.",
            f"The {'smallest ' if tests > 1 else ''}p-value is {verdict['p_holm'].min():.2g}, in {method}.",
        ]
    else:
        which = "; ".join(
            f"{own} forecasts {effect} for {listed(rows['entity'], 6)}" for own, rows in found.groupby("cause")
        )
        share = f", for {found['entity'].nunique()} of {count}" if count > 1 else ""
        size = f"below {alpha:g} for each" if len(found) > 1 else f"{found['p_holm'].item():.2g}"
        lines = [
            f"Yes{share}: {which}.",
            f"The p-value is {size}, in {method}.",
        ]
    return [*lines, _out_of_sample(verdict.drop_duplicates("entity"), cause, alpha)]


def _out_of_sample(each: pd.DataFrame, cause: str, alpha: float) -> str:
    gains = each[(each["mse_ratio"] < 1) & (each["clark_west_p_holm"] < alpha)]
    if len(each) == 1:
        own = each.iloc[0]
        return (
            f"Out of sample, {cause} changed the squared error by {own['mse_ratio'] - 1:+.1%}, which is "
            f"{'a' if len(gains) else 'no'} significant gain (Clark-West). The VAR's differs from the random walk's by "
            f"{own['mse_ratio_random_walk'] - 1:+.1%}."
        )
    significant = f"significantly for {listed(gains['entity'], 6)}" if len(gains) else "significantly for none"
    return (
        f"Out of sample, {cause} lowered the forecast error for {(each['mse_ratio'] < 1).sum()} of {len(each)}, "
        f"{significant} (Clark-West). The VAR's error was below the random walk's for "
        f"{(each['mse_ratio_random_walk'] < 1).sum()} of {len(each)}."
    )


def panel_answer(panel: pd.DataFrame, cause: str, effect: str, alpha: float) -> str:
    own = panel[panel["test"] == BEYOND_THE_MARKET]
    found, scope = own[own["p_holm"] < alpha], f"across all {own['entities'].max()}, beyond what moves them together"
    if found.empty:
        return f"No: there is no evidence that {cause} forecasts {effect} {scope} (p = {own['p_holm'].min():.2g})."
    return f"Yes: {' and '.join(found['cause'])} forecasts {effect} {scope} (p = {found['p_holm'].max():.2g})."


def with_panel(lines: list[str], panel: str, leads: bool) -> list[str]:
    """Among hundreds of single tests, the correction for their number leaves little power."""
    if leads:
        return [panel, f"One by one, {lines[0][0].lower()}{lines[0][1:]}", *lines[1:]]
    return [*lines, f"Pooled, {panel[0].lower()}{panel[1:]}"]


def format_no_verdict(outcomes: Iterable[Outcome], brief: bool) -> list[str]:
    """Return the answer for a VAR in which no entity could be tested. Unless `brief`, it gives the remedy."""
    if not any(outcome.overlaps_labels for outcome in outcomes):
        return ["Nothing could be tested, so there is no verdict."]
    lines = [
        "There is no verdict: too little data remains without the texts that the model was trained or validated on.",
        "Those texts and their periods cannot be evidence, since their labels may have been made with hindsight. "
        "Train on texts from before the period that you test, or label a smaller sample of it.",
    ]
    return lines[:1] if brief else lines


def list_claims(tables: Mapping[str, pd.DataFrame], effect: str, alpha: float) -> list[str]:
    """Return each significant result of the `verdict` and `panel` tables as a clause."""
    significant = tables["verdict"].query("forecasts")
    claims = [f"{row.cause} forecasts {effect} for {row.entity}" for row in significant.itertuples()]
    if (panel := tables.get("panel")) is not None:
        causes = panel.loc[(panel["test"] == BEYOND_THE_MARKET) & (panel["p_holm"] < alpha), "cause"]
        claims += [f"{cause} forecasts {effect} in the panel test" for cause in causes]
    return claims


def warn_of_late_labels(forecasts: pd.DataFrame, label_times: pd.Series) -> list[str]:
    """Return a warning if any of `label_times`, the times of the model's training rows, is within the `forecasts`."""
    first = forecasts["date"].min()
    if not (late := int((label_times >= first.tz_localize("UTC")).sum())):
        return []
    return [
        f"The labelled texts overlap the forecasts: {late:,} are dated on or after the first forecast "
        f"({first:%Y-%m-%d}), the latest {label_times.max():%Y-%m-%d}. The classifier was trained on texts that were "
        "not known at the time, so the forecasts are not fully out of sample."
    ]


def cautions(tables: Mapping[str, pd.DataFrame], series: Sequence[str]) -> list[str]:
    lines = []
    roots, checks = tables["stationarity"], tables["diagnostics"]
    trending = roots[roots["series"].isin(series) & (roots["test"] == "ADF") & (roots["verdict"] != "rejected")]
    if len(trending):
        names = listed(trending["entity"].astype("str") + " (" + trending["series"] + ")")
        lines.append(f"A unit root cannot be ruled out for {names}. The tests assume stationary series.")
    if len(unstable := checks[checks["verdict"] == "unstable"]):
        lines.append(f"The VAR is unstable for {listed(unstable['entity'])}, so its tests and responses do not hold.")
    return lines

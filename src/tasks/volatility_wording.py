"""The volatility task's answer and warnings, in plain words."""

import pandas as pd

from ..errors import listed

ADDS, NOTHING, UNTOLD = "adds", "no gain shown", "inconclusive"
# The built-in models that read neither words nor voice. Their gains are not gains from the calls.
PRICE_ONLY_MODELS = ("price", "constant", "past", "firm_mean")


def _days(horizons: pd.Series) -> str:
    return f"{listed(horizons)} days"


def answer(gains: pd.DataFrame, mse: pd.Series, served: str, test: pd.DataFrame) -> list[str]:
    adding = gains[(gains["verdict"] == ADDS) & (gains["model"].map(mse) < gains["base"].map(mse))]
    adding = adding[~adding["model"].isin(PRICE_ONLY_MODELS)]
    # Where the parts explain the gain, the whole need not be named again.
    adding = parts if len(parts := adding[adding["model"] != served]) else adding
    if gains.empty:
        verdict = "There is no baseline to judge by."
    elif gains["model"].isin(PRICE_ONLY_MODELS).all():
        verdict = f"The calls were not tested: {served} uses neither their words nor their voice."
    elif len(adding):
        found = [f"from {name} at {_days(own['horizon'])}" for name, own in adding.groupby("source", sort=False)]
        verdict = f"Yes, there is a gain {', and '.join(found)}."
    elif (gains["verdict"] == UNTOLD).all():
        verdict = "Inconclusive: the test calls fall on too few dates to tell."
    else:
        verdict = "No gain from the calls can be shown here."
    span = f"from {test['date'].min():%Y-%m-%d} to {test['date'].max():%Y-%m-%d}"
    others = mse.drop([served, *gains["model"]])
    best = f"; the best of the rest, {others.idxmin()}, has {others.min():.4f}" if len(others) else ""
    lines = [
        verdict,
        f"On {test['id'].nunique():,} test calls {span}, {served} has a mean MSE of {mse[served]:.4f}{best}.",
    ]
    for name, own in gains.groupby("source", sort=False):
        base, model = own.iloc[0][["base", "model"]]
        found = [f"{word} at {_days(part['horizon'])}" for word, part in own.groupby("verdict", sort=False)]
        change = mse[model] / mse[base] - 1
        lines.append(f"{name.capitalize()} ({model} against {base}): {change:+.1%} in MSE; {'; '.join(found)}.")
    return lines


def warnings_about(calls: pd.DataFrame) -> list[str]:
    warnings = []
    if calls["shuffled"].any():
        warnings.append("The calls were shuffled among firms (data.shuffle), so any gain here is chance.")
    ends, starts = calls.groupby("split")["label_date"].max(), calls.groupby("split")["date"].min()
    if ends["train"] >= starts.drop("train").min() or ends["val"] >= starts["test"]:
        warnings.append(
            "These splits have no gaps: windows of earlier calls reach into the next split, so every model has seen "
            "some of the market days that it is judged on. That flatters them."
        )
    if all(call.measures is None for call in calls["call"]):
        warnings.append("No call has audio, so nothing can be said about the voice.")
    return warnings

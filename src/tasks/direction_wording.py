"""The earnings findings in plain words."""

import pandas as pd

COMPARISON = (
    "The served model's pooled AUC against each benchmark's on the same rows, closest first. The 95% intervals and the "
    "one-sided p-values come from {draws:,} resamples of firms. op is Ou and Penman's ratios."
)
BY_YEAR = "AUC by fiscal year of the filing, its mean, and pooled. Confident rows have p ≥ {high:g} or p ≤ {low:.2g}."
REGRESSIONS = (
    "Forecasts of next year's EPS, by its level or by its change: out-of-sample R² against a random walk, with EPS "
    "scaled by assets a share. r2_trimmed leaves out the 1% of rows on which either errs most."
)
NEXT = "Each firm's latest filing, forecast by the model that has learnt every label."
SUPPLY = "How many predictors of each family these filings supply."
FILINGS = "Every filing with its dates, EPS, drift and label, all per share as that filing counts them."


def answer(served: str, tests: pd.DataFrame, means: pd.Series, test: pd.DataFrame) -> list[str]:
    closest, own = tests.iloc[0], test[test["model"] == served]
    if (tests["p_value"] < 0.05).all():
        verdict = "Yes: the filings call the direction of earnings better than every benchmark."
    elif closest["high"] < 0:
        verdict = f"No: the filings call the direction of earnings worse than the benchmark {closest['against']}."
    else:
        unbeaten = tests.loc[tests["p_value"].idxmax(), "against"]
        verdict = f"No evidence: the filings do not clearly beat the benchmark {unbeaten}."
    years = " to ".join(map(str, sorted({own["year"].min(), own["year"].max()})))
    lines = [
        verdict,
        f"Over {len(own):,} filings of {years}, {served} has a mean yearly AUC of "
        f"{means[served].iloc[0]:.3f}. Pooled, it differs from the closest benchmark, {closest['against']}, by "
        f"{closest['gain']:+.3f} ({closest['low']:+.3f} to {closest['high']:+.3f}).",
    ]
    if ("drift", "less drift") in means.index:
        lines.append(
            f"The drift alone gets {means['drift', 'less drift']:.3f}: it is known in advance, and is part of the "
            "label."
        )
    elif (served, "less drift") in means.index:
        lines.append(
            "The baseline drift was not run. The drift is known in advance and is part of the label, so a model beats "
            "chance even where earnings follow a random walk."
        )
    if len(means[served]) > 1:
        trained = means.drop(served, level="model").filter(like="'unadjusted')")
        rival = f", and a model that learnt that label {trained.iloc[0]:.3f}" if len(trained) else ""
        lines.append(
            f"For a plain rise in EPS, with no drift taken off, {served} gets {means[served, 'unadjusted']:.3f}{rival}."
        )
    return lines


def cautions(filings: pd.DataFrame, tested: pd.DataFrame) -> list[str]:
    lines = []
    if "restated" in filings and filings["restated"].any():
        lines.append(
            f"Restated data: {filings['restated'].mean():.0%} of the filings hold figures that were revised after "
            "their forecast date. Nobody had those at the time, so the results may flatter."
        )
    elif "restated" in filings:
        lines.append(
            "A wide table cannot show that its figures are as first filed. Most vendors' are restated, which may "
            "flatter."
        )
    if "hindsight" in tested and (ahead := int(tested["hindsight"].sum())):
        lines.append(
            f"Look-ahead: {ahead:,} of the {len(tested):,} forecasts come from a model that was fitted or chosen on "
            "some label that came out after them."
        )
    return lines

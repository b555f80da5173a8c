"""Tables about the calls themselves: their splits, their alignment and the sentences that weighed most."""

import pandas as pd

from ..contracts import Attentive, RunView, Table

SENTENCES_SHOWN = 10


def calls_evidence(view: RunView, test: pd.DataFrame) -> list[Table]:
    rows = view.inputs["calls"]
    calls = rows.drop_duplicates("id").set_index("id")
    calls = calls.assign(audio=[call.measures is not None for call in calls["call"]])
    splits = calls.groupby("split", sort=False).agg(
        calls=("date", "size"),
        firms=("entity", "nunique"),
        with_audio=("audio", "sum"),
        first=("date", "min"),
        last=("date", "max"),
    )
    tables = [Table("splits", "The calls in each split.", splits.reset_index())]
    if len(aligned := view.inputs["alignment"]):
        missed = aligned[~aligned["found"]].drop(columns="found")
        tables += [
            Table(
                "alignment",
                "Where each sentence lies in its recording, in seconds.",
                aligned.drop(columns="text"),
                False,
            ),
            Table("badly_aligned", "Sentences that were not found in their recording.", missed, quotes=True),
        ]
    predictor = view.predictors[view.served, test["fold"].iloc[-1]]
    if isinstance(predictor, Attentive):
        tables.insert(0, _weightiest(predictor.attention(rows[rows["id"].isin(test["id"])]), calls["call"]))
    return tables


def _weightiest(weighed: pd.DataFrame, calls: pd.Series) -> Table:
    """Sentences are compared by their effect against an even share, or the shortest calls would fill the table."""
    count = weighed.groupby("id")["weight"].transform("size")
    weighed = weighed.assign(pull=weighed["effect"] * count, weight=weighed["weight"] * count)[count >= SENTENCES_SHOWN]
    said = [(calls[name], place) for name, place in zip(weighed["id"], weighed["sentence"], strict=True)]
    weighed = weighed.assign(
        sentence=weighed["sentence"] + 1,
        speaker=[call.speakers[place] for call, place in said],
        section=[call.sections[place] for call, place in said],
        text=[call.sentences[place] for call, place in said],
    ).sort_values("pull", ascending=False)
    up, down = (own.drop_duplicates("id").drop_duplicates("text") for own in (weighed, weighed[::-1]))
    shown = pd.concat([up[up["pull"] > 0].head(SENTENCES_SHOWN), down[down["pull"] < 0].head(SENTENCES_SHOWN)[::-1]])
    return Table(
        "sentences",
        "The sentences of test calls that, with their voice and context, pulled the forecast furthest up and down. "
        "Weight is attention as a multiple of an even share, and effect the change in log volatility. This shows "
        "what the network uses, not what moves prices.",
        shown.drop(columns="pull"),
        quotes=True,
    )

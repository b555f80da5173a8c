"""What a rating model's topics are about, and how they go with the grades."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from ..features.terms import words
from .rater_blocks import Blocks, places_of, present

TERMS, DOCUMENTS = 8, 3


def describe_topics(blocks: Blocks, train: pd.DataFrame, near: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """The rows of the tables `topics` and `near_terms`."""
    described, neighbours = [], []
    for block, topics in blocks.topics.items():
        rows = train[present(block, train)]
        places, first = np.unique(places_of(block, rows), return_index=True)
        scores, names = blocks.raw(block, rows), rows["corpus"].iloc[0].reports["id"].to_numpy()[places]
        labels = rows["entity"].to_numpy(str)[first] + " (" + names.astype(str) + ")"
        # A topic's own direction is an axis, so a document's cosine with it is a cell of its unit vector.
        cosines = normalize(scores[first])
        firms = pd.DataFrame(scores).assign(notch=rows["notch"].to_numpy()).groupby(rows["group"].to_numpy()).mean()
        ties = firms.drop(columns="notch").rank().corrwith(firms["notch"].rank()).fillna(0)
        for topic, tie in ties.sort_values(key=abs, ascending=False).items():
            described.append(
                {
                    "model": block,
                    "topic": topic + 1,
                    "goes_with": "worse" if tie > 0 else "better",
                    "correlation": tie,
                    "terms": ", ".join(topics.leading(topic, TERMS)),
                    "opposite_terms": "" if topics.method == "lda" else ", ".join(topics.leading(topic, TERMS, -1)),
                    "nearest_documents": ", ".join(labels[np.argsort(-cosines[:, topic])[:DOCUMENTS]]),
                }
            )
        for term in near:
            found = topics.nearest("".join(words(term, frozenset())), TERMS)
            nearest = ", ".join(f"{name} ({cosine:.2f})" for name, cosine in found.items())
            neighbours.append({"model": block, "term": term, "nearest": nearest or "not among the terms"})
    return {"topics": described, "near_terms": neighbours}

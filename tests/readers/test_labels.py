import pandas as pd
import pytest

from tonecast import InputError
from tonecast.readers.labels import class_names, entity_labels, spelling


def classes(labels, given=None):
    labels = spelling(pd.Series(labels))
    return labels.map(class_names(labels, given, "data.label_names", "a.csv")).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        [" Positive.", "NEGATIVE\u200b "],
        ["bullish", "bearish"],
        ["正面", "负面"],
        ["positivo", "negativo"],
        [1, 0],
        [1.0, -1.0],
        ["+1", "−1"],
    ],
)
def test_two_classes(labels):
    assert classes(labels) == ["positive", "negative"]


def test_three_classes():
    assert classes([1, -1, 0]) == classes(["正面", "负面", "中性"]) == ["positive", "negative", "neutral"]


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2], [0, -1], ["positive", "negative", "postive"], [0, 1, "neutral"]])
def test_uncertain_labels_ask_for_names(labels):
    with pytest.raises(InputError, match=r"data\.label_names"):
        classes(labels)


def test_given_names():
    assert classes([2, 0, 1], ["bearish", "bullish", "neutral"]) == ["neutral", "negative", "positive"]
    assert classes([1, 0], {0: "positive", 1: "negative"}) == ["negative", "positive"]
    assert classes(["Up", "negative", "?"], {"up": "positive", "?": "unsure"}) == ["positive", "negative", "unsure"]
    with pytest.raises(InputError, match="Did you mean positive"):
        classes([0, 1], ["negative", "postive"])
    with pytest.raises(InputError, match="one name each"):
        classes([0, 1, 2], ["negative", "positive"])
    with pytest.raises(InputError, match="two classes"):
        classes(["positive", "bullish"])


def test_labels_by_entity():
    cells = pd.Series(["{'o'hara': 'neutral', 'b': 'neutral'}", "{'a': 'positive', 'b': 'negative'}", "negative"])
    assert entity_labels(cells).reset_index().values.tolist() == [
        [0, "o'hara", "neutral"], [0, "b", "neutral"], [1, "a", "positive"], [1, "b", "negative"]
    ]  # fmt: skip

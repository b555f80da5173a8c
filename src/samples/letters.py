"""The built-in sample of the corporate sentiment index: invented letters, with a slump planted in one year."""

import numpy as np
import pandas as pd

from .news import BAD, DOWN, FIRMS, GOOD, UP

# The chance that a paragraph is optimistic, by year and then more or less by industry.
PLANTED = {2016: 0.55, 2017: 0.6, 2018: 0.6, 2019: 0.55, 2020: 0.2, 2021: 0.65}
INDUSTRIES = {"Energy": -0.12, "Retail": 0.0, "Technology": 0.15}
LABELLED_TEXTS, PARAGRAPHS, MISLABELLED = 450, 6, 0.06
CLASSES = ("negative", "neutral", "positive")

PLACES = ("at home", "in Asia", "in Europe", "across the group", "in our main division", "in the second half")
REMARKS = {
    "negative": ("It was a hard year for all of us.", "We do not expect a quick recovery.", "The outlook is bleak.",
                 "These results are not good enough.", "We regret the closures that followed."),
    "neutral": ("The annual meeting will be held in May.", "The notes to the accounts give the details.",
                "The board met nine times.", "Our head office has moved.", "The auditors are unchanged."),
    "positive": ("We are proud of what our people achieved.", "We look ahead with confidence.",
                 "It was our best year so far.", "The outlook is bright.", "These results are good by any measure."),
}  # fmt: skip


def simulate(seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Labelled texts and letters, as a user would bring them."""
    random = np.random.default_rng(seed)
    tones = random.integers(3, size=LABELLED_TEXTS)
    labels = np.where(random.random(len(tones)) < MISLABELLED, random.integers(3, size=len(tones)), tones)
    labelled = pd.DataFrame({"text": [_paragraph(tone, random) for tone in tones], "label": np.array(CLASSES)[labels]})
    letters = []
    for place, firm in enumerate(FIRMS[:12]):
        industry = list(INDUSTRIES)[place % len(INDUSTRIES)]
        for year, chance in PLANTED.items():
            optimistic = random.random(PARAGRAPHS) < chance + INDUSTRIES[industry]
            text = "\n\n".join(_paragraph(2 if own else random.integers(2), random, firm) for own in optimistic)
            letters.append((firm, year, industry, "Chair", text))
    return labelled, pd.DataFrame(letters, columns=["firm", "year", "industry", "role", "letter"])


def _paragraph(tone: int | np.integer, random: np.random.Generator, who: str = "We") -> str:
    good, kind = random.random() < 0.65, CLASSES[tone]
    item, place = random.choice(GOOD if good else BAD), random.choice(PLACES)
    if kind == "neutral":
        opening = f"{who} set out the {item} {place} below."
    else:
        opening = f"{who} saw {item} {random.choice(UP if good == (kind == 'positive') else DOWN)} {place}."
    return f"{opening} {random.choice(REMARKS[kind])}"

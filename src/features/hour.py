"""Whether a call was held after the close, by its own words. If it was, the price's reaction is still to come."""

import numpy as np
import pandas as pd

EARLY = r"good morning|this morning|morning, "
LATE = r"good afternoon|good evening|this afternoon|this evening|tonight|afternoon, "


def said_late(texts: pd.Series) -> pd.Series:
    """1 for a call that speaks more of the afternoon or evening than of the morning, -1 for the reverse, else 0."""
    lower = texts.str.lower()
    return np.sign(lower.str.count(LATE) - lower.str.count(EARLY))

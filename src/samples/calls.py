"""The built-in MDRM sample: invented calls and prices, with one effect planted in the words and one in the voice."""

import numpy as np
import pandas as pd

from ..readers.maec import MEASURES
from ..readers.transcripts import PREPARED, QUESTIONS, Call
from .garch import garch_noise

FIRST_DAY, LAST_DAY = pd.Timestamp("2018-01-02"), pd.Timestamp("2022-12-30")
FIRMS, QUARTER, STORMY_DAYS = 50, 63, 30
# How much log volatility rises in the 30 days after a call, from the least doubt or strain to the most.
DOUBT_EFFECT = STRAIN_EFFECT = 0.9
# The share of a call's sentences that show them, at the most.
MOST_MARKED = 0.45

TOPICS = ("demand", "margins", "pricing", "our supply chain", "cash flow", "the order book", "hiring", "exports")
CALM = ("We are pleased with {}.", "Our plan for {} is unchanged.", "We saw steady progress in {}.",
        "Let me turn to {}.", "The slides have more detail on {}.", "We expect {} to stay on track.")  # fmt: skip
DOUBTFUL = ("We have very little visibility on {}.", "It is too uncertain to give guidance on {}.",
            "There is a serious risk around {}.", "Frankly we do not know where {} will end up.")  # fmt: skip
# A sentence of ordinary speech, in the order of MEASURES.
TYPICAL = np.array([140, 30, 90, 300, 55, 25, 72, 500, 470, 0.007, 0.0015, 38, 18, 35, 2.4, 1.7e-4, 1.2, 1.4, 3.6,
                    14, 1.3, 6.5, 9, 14, 19, 0.8, 0.3, 8, 6])  # fmt: skip
STRAINED = np.array([name.endswith("pitch") or name.startswith("Jitter") for name in MEASURES])


def simulate(sessions: pd.DataFrame, seed: int = 11) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Calls and prices, as the readers would give them. There is no audio: the measures themselves are drawn."""
    random = np.random.default_rng(seed)
    days = sessions[sessions["date"].between(FIRST_DAY, LAST_DAY)].reset_index(drop=True)
    calls, prices = [], []
    for firm in (f"SIM{number:02}" for number in range(FIRMS)):
        log_volatility = np.full(len(days), random.normal(np.log(0.015), 0.25))
        voice = TYPICAL * random.lognormal(0, 0.15, len(MEASURES))
        for day in range(2 * QUARTER + random.integers(QUARTER), len(days) - STORMY_DAYS, QUARTER):
            doubt, strain = random.random(2)
            log_volatility[day + 1 : day + 1 + STORMY_DAYS] += DOUBT_EFFECT * (doubt - 0.5) + STRAIN_EFFECT * (
                strain - 0.5
            )
            time = days["close"][day] + pd.Timedelta(hours=1)
            calls.append((f"{time:%Y%m%d}_{firm}", firm, time.tz_convert("UTC"), _call(doubt, strain, voice, random)))
        returns = np.exp(log_volatility) * garch_noise(len(days), random, alpha=0.04, beta=0.9)
        prices.append(pd.DataFrame({"entity": firm, "date": days["date"], "close": 100 * np.exp(returns.cumsum())}))
    table = pd.DataFrame(calls, columns=["id", "entity", "time", "call"])
    return table.assign(split=pd.Series(dtype="str")), pd.concat(prices, ignore_index=True)


def _call(doubt: float, strain: float, voice: np.ndarray, random: np.random.Generator) -> Call:
    length = int(random.integers(12, 25))
    doubtful, strained = (random.permutation(length) < share * MOST_MARKED * length for share in (doubt, strain))
    forms = [DOUBTFUL if own else CALM for own in doubtful]
    sentences = [own[random.integers(len(own))].format(TOPICS[random.integers(len(TOPICS))]) for own in forms]
    measures = voice * random.lognormal(0, 0.08, (length, len(MEASURES))) * (1 + 0.4 * np.outer(strained, STRAINED))
    sections = tuple(PREPARED if place < length / 2 else QUESTIONS for place in range(length))
    return Call(tuple(sentences), ("Chief executive",) * length, sections, measures.astype(np.float32))

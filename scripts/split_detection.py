"""How often a split is detected in a bare close, and how often a real move is taken for one.

    python scripts/split_detection.py PRICES...

Each file needs adjusted closes. A split of each ratio is injected into 1% of its rows.
"""

import sys

import numpy as np
import pandas as pd

from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.prices import read_prices
from tonecast.readers.split_moves import detect_split_ratios
from tonecast.readers.tables import read_tables

RATIOS, INJECTED_FRACTION = (1.5, 2, 3, 4, 10, 0.1), 0.01


def report_detection_rates(path: str) -> None:
    conventions, ledger = conventions_for({}, None, None, None, None), Ledger()
    prices = read_prices(read_tables(path, "prices", conventions.columns, ledger), conventions, ledger, adjusted=True)
    all_rows, has_return = pd.Series(True, prices.index), prices["entity"].duplicated()
    false_count = (detect_split_ratios(prices, all_rows) != 1).sum()
    print(f"{path}: {false_count:,} of {has_return.sum():,} real moves were taken for splits")
    is_injected = has_return & (np.random.default_rng(0).random(len(prices)) < INJECTED_FRACTION)
    split_counts = is_injected.groupby(prices["entity"]).cumsum().astype(float)
    for ratio in RATIOS:
        detected = detect_split_ratios(prices.assign(close=prices["close"] / ratio**split_counts), all_rows) != 1
        print(f"  ratio {ratio:g}: {detected[is_injected].mean():.1%} of {is_injected.sum():,} detected")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report_detection_rates(argument)

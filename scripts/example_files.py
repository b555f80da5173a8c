"""Write the built-in samples as a user's own files, under the names that the docs' commands use.

    python scripts/example_files.py FOLDER [SCALE]

They show each input's layout. They are simulated, and a run on them cannot know that, so it is evidence of nothing.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from tonecast.readers.calendars import sessions
from tonecast.readers.maec import MEASURES
from tonecast.samples import articles, calls, filings, letters, news, ratings

Tables = dict[str, pd.DataFrame]
ENTITIES = ["ticker", "entity", "firm"]
WORDS = {"Word": ["BEATS", "WINS", "FRAUD", "MISSES"], "Negative": [0, 0, 2009, 2009], "Positive": [2009, 2009, 0, 0]}


def _news(seed: int) -> Tables:
    days = sessions("XNYS", news.FIRST_DAY, news.LAST_DAY)
    sample, other = news.simulate(days, seed), news.simulate(days, seed + 1000)
    tables = {"labels.csv": sample.labelled, "news.csv": sample.news, "prices.csv": sample.prices}
    return tables | {"tweets.csv": other.news, "corpus.csv": news.corpus(seed=seed)}


def _calls(seed: int) -> Tables:
    held, prices = calls.simulate(sessions("XNYS", calls.FIRST_DAY, calls.LAST_DAY), seed)
    return {"calls": held, "call_prices.csv": prices}


SIMULATORS: dict[str, Callable[[int], Tables]] = {
    "news": _news,
    "calls": _calls,
    "letters": lambda seed: dict(zip(["paragraph_labels.csv", "letters.csv"], letters.simulate(seed), strict=True)),
    "articles": lambda seed: {"articles.parquet": articles.simulate(seed)[0]},
    "filings": lambda seed: dict(zip(["filings.csv", "monthly_prices.csv"], filings.simulate(seed), strict=True)),
    "ratings": lambda seed: dict(zip(["ratings.csv", "reports.csv"], ratings.ratings(seed), strict=True)),
    "failures": lambda seed: dict(zip(["failed.csv", "bank_reports.csv"], ratings.failures(seed), strict=True)),
}


def _renamed(table: pd.DataFrame, copy: int) -> pd.DataFrame:
    return table.assign(**{name: table[name] + f"X{copy}" for name in table.columns.intersection(ENTITIES) if copy})


def _write(table: pd.DataFrame, path: Path) -> None:
    if path.name == "calls":
        for row in table.itertuples():
            (folder := path / f"{row.id[:8]}_{row.entity}").mkdir(parents=True, exist_ok=True)
            (folder / "text.txt").write_text("\n".join(row.call.sentences) + "\n")
            pd.DataFrame(row.call.measures, columns=MEASURES).to_csv(folder / "features.csv", index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, index=False)


def write_examples(folder: Path, scale: int = 1, kinds: tuple[str, ...] = tuple(SIMULATORS)) -> None:
    """With so many times the firms and the texts."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        copies = [SIMULATORS[kind](7 + copy) for copy in range(scale)]
        for name in copies[0]:
            _write(pd.concat(_renamed(own[name], copy) for copy, own in enumerate(copies)), folder / name)
        if kind == "news":
            _write(copies[0]["news.csv"][: 10 * scale], folder / "today.csv")
            _write(copies[0]["prices.csv"].groupby("date", as_index=False)["adj_close"].mean(), folder / "index.csv")
            _write(pd.DataFrame(WORDS), folder / "words.csv")
    articles.simulate()[1].rename_axis("date").to_csv(folder / "activity.csv")


if __name__ == "__main__":
    write_examples(Path(sys.argv[1]), *map(int, sys.argv[2:]))

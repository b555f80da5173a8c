"""The DataModule of pre-training: a corpus of any size, written once to a file of training documents."""

import hashlib
import heapq
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from pydantic import PositiveInt

from ..cache import cache_folder
from ..contracts import Fold
from ..errors import InputError
from ..ledger import Ledger, checksum
from ..readers import catalogue
from ..readers.columns import ColumnNames
from ..readers.conventions import Language, conventions_for
from ..readers.corpora import PLAIN, from_table, stream_corpus
from ..readers.dates import DateOrder
from ..readers.paths import TABLES, Given, find_files
from ..readers.tables import Source
from ..samples import news as sample
from ..stats.repeats import repeat_keys
from .feeding import Feeding
from .labelled import NO_ROWS

HELD_OUT_SHARE = 0.1
FEWEST_HELD_OUT = 6


class HeldOut:
    """The documents whose keys draw lowest. The bar only falls, so a repeat of a training document never gets in."""

    def __init__(self, most: int, seed: int) -> None:
        self._most, self._seed, self._bar = most, seed, int(HELD_OUT_SHARE * 2**64)
        self._highest: list[int] = []
        self.rows: dict[int, Any] = {}
        self.repeats = 0

    def sift(self, rows: Iterable[Any]) -> Iterator[str]:
        """The texts to train on."""
        for row in rows:
            draw = int.from_bytes(hashlib.blake2b(f"{self._seed}/{row.group}".encode(), digest_size=8).digest())
            if draw >= self._bar:
                yield row.text
            elif draw in self.rows:
                self.repeats += 1
            else:
                self.rows[draw] = row
                heapq.heappush(self._highest, -draw)
                if len(self.rows) > self._most:
                    self._bar = -heapq.heappop(self._highest)
                    yield self.rows.pop(self._bar).text


@dataclass(eq=False)
class CorpusDataModule(Feeding):
    """The options are described in conf/data/corpus.yaml."""

    corpus: Given
    until: date | None
    held_out: PositiveInt
    columns: ColumnNames
    language: Language
    timezone: str
    date_order: DateOrder | None
    root: str | None
    seed: int
    epoch_timezone: str | None = None

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}

    @property
    def simulated(self) -> bool:
        return self.corpus is None

    def load(self, ledger: Ledger) -> None:
        folder, held = cache_folder("corpora"), HeldOut(2 * self.held_out, self.seed)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            with (written := Path(scratch, "corpus")).open("w", encoding="utf-8", newline="\n") as file:
                count, latest = self._write(file, held, ledger)
            path = written.replace(folder / f"{checksum(written)[:32]}.txt")
        if len(held.rows) < FEWEST_HELD_OUT:
            until = f" up to {self.until}" if self.until else ""
            raise InputError(
                f"data.corpus has {count + len(held.rows)} documents{until}, too few to set some aside. In plain text, "
                "empty lines part the documents, or else each line is one."
            )
        ledger.count("corpus", "repeats a document that is held out", held.repeats)
        rows = pd.DataFrame([held.rows[draw] for draw in sorted(held.rows)]).assign(entity=None, target=None)
        whole = {"id": "corpus", "group": "corpus", "path": str(path), "documents": count}
        self.inputs = {
            "corpus": pd.DataFrame([whole]).assign(time=pd.array([latest], NO_ROWS["time"].dtype)),
            "held_out": rows.assign(time=pd.to_datetime(rows["time"], utc=True)).astype(
                NO_ROWS.dtypes[rows.columns].to_dict()
            ),
        }

    def folds(self) -> Sequence[Fold]:
        """Training is one row, which names the file."""
        held = self.inputs["held_out"]
        return [Fold("0", self.inputs["corpus"], held[::2], held[1::2], NO_ROWS)]

    def _write(self, file: TextIO, held: HeldOut, ledger: Ledger) -> tuple[int, pd.Timestamp]:
        """The number of training documents, and the time of the latest that has one."""
        count, latest = 0, []
        for rows in self._pieces(ledger):
            rows = ledger.drop(rows, rows["text"] == "", "corpus", "no text")
            if not (rows := self._early(rows, ledger)).empty:
                latest.append(rows["time"].max())
                if rows["time"].hasnans:
                    ledger.note("Some documents have no date, so they may be from any time.")
                # A story that runs again with another summary has the same first line.
                rows = rows.assign(group=repeat_keys(rows["text"].str.partition("\t")[0].str[:200]))
                texts = list(held.sift(rows.itertuples(index=False)))
                file.writelines(f"{text}\n" for text in texts)
                count += len(texts)
        return count, pd.Series(latest, dtype=NO_ROWS["time"].dtype).max()

    def _pieces(self, ledger: Ledger) -> Iterator[pd.DataFrame]:
        conventions = conventions_for(
            self.columns, None, self.timezone, self.date_order, None, epoch_timezone=self.epoch_timezone
        )
        if self.corpus is None:
            yield from_table(Source("sample", sample.corpus()), conventions, True, ledger)
            return
        catalogue.fetch_all([self.corpus], self.root)
        found = find_files(self.corpus, "data.corpus", (*TABLES, *PLAIN[:-1]))
        yield from stream_corpus(found, conventions, self.until is not None, ledger)
        conventions.columns.check_used(self.columns)

    def _early(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        if self.until is None or rows.empty:
            return rows
        if rows["time"].isna().all():
            raise InputError(
                f"data.until needs dates, and {rows['id'].iloc[0].removeprefix('corpus/')} has none. Give a table with "
                "a date column, or put the day in each plain file's name, as in 2020-01-31.txt."
            )
        rows = ledger.drop(rows, rows["time"].isna(), "corpus", "no date")
        late = rows["time"].dt.tz_convert(self.timezone).dt.tz_localize(None).dt.normalize() > pd.Timestamp(self.until)
        return ledger.drop(rows, late, "corpus", f"after data.until={self.until}")

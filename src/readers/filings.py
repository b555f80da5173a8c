"""Whatever `data.filings` names, to a panel."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..errors import InputError, did_you_mean, listed
from ..ledger import Ledger
from .columns import plain
from .companyfacts import is_companyfacts, read_companyfacts
from .conventions import Conventions
from .eps_repairs import repair_eps
from .firm_years import read_firm_years
from .limits import check_zip
from .panel import PREFIX, Panel
from .paths import TABLES, Paths, ending, find_files
from .share_splits import assign_restated_splits, find_unexplained_jumps
from .statement_sets import PARTS, UNUSED_PART, Place, read_statement_set
from .tables import Source, read_sources, reading
from .xbrl import Submitted, as_filed


def read_filings(
    given: Paths | pd.DataFrame,
    option: str,
    named: Mapping[str, list[str]],
    exclude: Sequence[str],
    conventions: Conventions,
    ledger: Ledger,
) -> Panel:
    """Its filings have the `split` since the previous year's, which is NaN after a recapitalization."""
    if isinstance(given, pd.DataFrame):
        panel = read_firm_years([Source.of("The table", given)], named, exclude, conventions, ledger)
        return _note_share_jumps(_checked(panel), ledger)
    found = find_files(given, option, (*TABLES, ""))
    sec = SecFiles()
    tables = {name: path for name, path in found.items() if not sec.take(path) and ending(path)}
    if not sec.taken:
        sources = read_sources(tables or found, option, conventions.columns, ledger)
        return _note_share_jumps(_checked(read_firm_years(sources, named, exclude, conventions, ledger)), ledger)
    if tables := {name: path for name, path in tables.items() if not sec.is_unused_part(path)}:
        raise InputError(f"{option} mixes the SEC's files with the table {min(tables)}. Give one kind.")
    for name, path in found.items():
        ledger.read(path, option, name)
    return assign_restated_splits(repair_eps(_checked(as_filed(sec.read(), named, ledger)), ledger), ledger)


def _note_share_jumps(panel: Panel, ledger: Ledger) -> Panel:
    """Return the table's `panel`, after naming in `ledger` the share count jumps that are not taken for splits."""
    jumps = panel.filings[find_unexplained_jumps(panel) & panel.filings["split_factor"].isna()]
    if len(jumps):
        names = listed(jumps["entity"] + " " + jumps["year"].astype("str"))
        ledger.note(
            f"The share count jumps in {len(jumps):,} filings whose EPS was not adjusted for a split ({names}). If "
            "these are splits, give cumulative adjustment factors with data.columns.split_factor."
        )
    return panel


class SecFiles:
    def __init__(self) -> None:
        self.taken = False
        self._loose: list[Path] = []
        self._archives: dict[Path, list[str]] = {}
        self._sets: dict[str, dict[str, Place]] = defaultdict(dict)

    def take(self, path: Path) -> bool:
        """Whether it is one of the SEC's."""
        taken = self._take_zip(path) if path.suffix.lower() == ".zip" else self._take_file(path)
        self.taken |= taken
        return taken

    def is_unused_part(self, path: Path) -> bool:
        """Return whether `path` is a text or metadata file in the directory of an extracted data set."""
        return str(path.parent) in self._sets and bool(UNUSED_PART.fullmatch(path.stem))

    def _take_file(self, path: Path) -> bool:
        if path.stem.lower() in PARTS:
            self._sets[str(path.parent)][path.stem.lower()] = path
        elif ending(path) == ".json" and is_companyfacts(path):
            self._loose.append(path)
        else:
            return False
        return True

    def _take_zip(self, path: Path) -> bool:
        with reading(path), zipfile.ZipFile(path) as zipped:
            check_zip(path)
            names = [name for name in zipped.namelist() if not Path(name).name.startswith(".")]
        names = [name for name in names if not UNUSED_PART.fullmatch(Path(name).stem)]
        if firms := [name for name in names if name.lower().endswith(".json")]:
            self._archives[path] = sorted(firms)
        parts = [Path(name) for name in names if Path(name).stem.lower() in PARTS]
        for name in parts:
            self._sets[str(path / name.parent)][name.stem.lower()] = zipfile.Path(path, name.as_posix())
        return bool(firms or parts)

    def read(self) -> Iterator[Submitted]:
        for folder, parts in self._sets.items():
            if lacking := {"sub", "num"} - parts.keys():
                raise InputError(f"{folder} looks like one of the SEC's data sets, but has no {min(lacking)}.txt.")
            yield read_statement_set(parts)
        yield from read_companyfacts(self._loose, self._archives)


def _checked(panel: Panel) -> Panel:
    known = {plain(form) for name in panel.items["name"] for form in (name, PREFIX.sub("", name))}
    for concept, names in panel.named.items():
        if not known.intersection(map(plain, names)):
            advice = did_you_mean(names[0], panel.items["name"])
            raise InputError(f"data.columns.{concept}={names[0]}: the filings have no such item with numbers.{advice}")
    if not panel.find("assets"):
        raise InputError(
            "The filings have no total assets, which scale the items. Name them with data.columns.assets=NAME."
        )
    return panel

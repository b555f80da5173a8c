"""Finding calls, in folders, archives or a table: whose each is, when it was held, and which files hold it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from .archives import is_archive, unpacked
from .call_folders import AUDIO, CallFiles, by_name, call_name, files_under, in_order, note_unused, one_call
from .columns import plain
from .conventions import Conventions
from .entities import read_identifiers, require_entity_column
from .paths import Paths, matching
from .tables import Source, read_tables
from .texts import own_split
from .values import as_text

# How earnings calendars give the hour, and a clock time that is before any exchange's open or after its close.
CALENDAR_HOURS = dict.fromkeys(("bmo", "beforemarketopen", "beforeopen", "premarket"), "06:00") | dict.fromkeys(
    ("amc", "aftermarketclose", "afterclose", "afterhours", "postmarket"), "23:00"
)


def find_calls(calls: Paths | pd.DataFrame, option: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """`id`, `entity`, `time` (when the call was surely known, in UTC), `split` and `files`."""
    if isinstance(calls, pd.DataFrame):
        parts = [_listed(Source.of("The table", calls), Path(), option, conventions, ledger)]
    else:
        patterns = [calls] if isinstance(calls, str) else calls
        paths = list(dict.fromkeys(path for pattern in patterns for path in matching(pattern, option)))
        tables = [path for path in paths if not (is_archive(path) or path.is_dir() or _is_part_of_a_call(path))]
        parts = [_named([path for path in paths if path not in tables], option, conventions, ledger)]
        for path in tables:
            (source,) = read_tables(str(path), option, conventions.columns, ledger)
            parts.append(_listed(source, path.parent, option, conventions, ledger))
    found = pd.concat(parts, ignore_index=True)
    found = ledger.drop(found, found[["entity", "time"]].isna().any(axis=1), "calls", "no ticker or date")
    found = ledger.drop(found, found.duplicated(["entity", "time", "files"]), "calls", "repeated row")
    if found.empty:
        raise InputError(f"{option} holds no call: a call is a .txt transcript, with any audio or measures beside it.")
    day = found["time"].dt.tz_convert(conventions.exchange_zone).dt.strftime("%Y%m%d")
    found.insert(0, "id", day + "_" + found["entity"])
    if len(twice := found[found["id"].duplicated(keep=False)].sort_values("id")):
        names = listed((files.transcript for files in twice["files"]), 2)
        raise InputError(f"{option}: {twice['entity'].iloc[0]} has two calls on one day ({names}). Keep one.")
    return found


def _is_part_of_a_call(path: Path) -> bool:
    return path.suffix.lower() in (".txt", *AUDIO) or path.name.lower() == "features.csv"


def _named(paths: Sequence[Path], option: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """Calls that their names identify. A file stands for its whole call."""
    files, packed = [path for path in paths if path.is_file() and not is_archive(path)], []
    wanted = set(map(call_name, files)) - {None}
    for folder in dict.fromkeys(path.parent for path in files):
        near = files_under(folder) if call_name(folder / "any") in wanted else folder.glob("[!.]*")
        files += [path for path in near if call_name(path) in wanted]
    for path in paths:
        if is_archive(path):
            ledger.read(path, option, path.name)
            packed += files_under(unpacked(path, ledger.checksums[str(path)]))
        elif path.is_dir():
            files += files_under(path)
    calls, loose = by_name(dict.fromkeys([*files, *packed]), option, ledger), set(files)
    for name, own in calls.items():
        if own.transcript in loose:
            _record(own, "_".join(name), option, ledger)
    rows = pd.DataFrame(list(calls), columns=["entity", "date"], dtype="str")
    return _dated(Source(option, rows), list(calls.values()), conventions.for_usual_names(), ledger)


def _dated(source: Source, files: Sequence[CallFiles], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    if not files:
        return pd.DataFrame(columns=["entity", "time", "split", "files"], dtype="str").astype(
            {"time": "datetime64[us, UTC]", "files": object}
        )
    if name := conventions.columns.find(source.rows, "time", source.name):
        cells = as_text(source.rows[name])
        clock = cells.map(lambda cell: CALENDAR_HOURS.get(plain(cell))).astype("str")
        source = Source(source.name, source.rows.assign(**{name: clock.fillna(cells)}))
        conventions = replace(conventions, exact_clock_times=bool(clock.count()))
        if clock.count() == cells.count():
            conventions = replace(conventions, timezone=conventions.exchange_zone, timezone_is_default=False)
    columns = {
        **read_identifiers(source, conventions.columns, prefer_ticker=True),
        **conventions.read_times(source, ledger, required=True),
        "split": own_split(source, conventions),
    }
    return pd.DataFrame(columns).assign(files=files)


def _listed(source: Source, base: Path, option: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """A table of calls. Its paths are taken from its own folder."""
    columns, rows = conventions.columns, source.rows
    require_entity_column(source, columns)
    names = {"transcript": columns.require(rows, "transcript", source.name)}
    names |= {role: name for role in ("audio", "measures") if (name := columns.find(rows, role, source.name))}
    cells = pd.DataFrame({role: as_text(rows[name]) for role, name in names.items()})
    cells = ledger.drop(cells, cells["transcript"].isna(), "calls", "no transcript")
    found, seen = [], []
    for row, own in cells.iterrows():
        paths = {role: base / Path(cell.replace("\\", "/")).expanduser() for role, cell in own.dropna().items()}
        if absent := [role for role, path in paths.items() if not os.path.exists(path)]:  # noqa: PTH110 (takes any name)
            raise InputError(f"{source.name}, row {row}: there is no {absent[0]} at {str(paths[absent[0]])[:200]}.")
        files, text = CallFiles(paths["transcript"]), paths["transcript"]
        # In both published layouts, text.txt stands in a folder that is its call's alone.
        if text.is_dir() or text.name.lower() == "text.txt":
            seen += (within := files_under(text if text.is_dir() else text.parent))
            files = one_call(within, f"{source.name}, row {row},")
        if audio := paths.get("audio"):
            seen += (clips := files_under(audio) if audio.is_dir() else [audio])
            files = replace(files, audio=in_order(clips))
        found.append(replace(files, measures=paths.get("measures", files.measures)))
        _record(found[-1], f"{source.name}:{row}", option, ledger)
    note_unused(seen, found, ledger)
    return _dated(Source(source.name, rows.loc[cells.index]), found, conventions, ledger)


def _record(files: CallFiles, call: str, option: str, ledger: Ledger) -> None:
    for path in filter(None, (files.transcript, *files.audio, files.measures)):
        ledger.read(path, option, f"{call}/{path.name}")

"""The SEC's companyfacts JSON: a file for each firm, loose or in the bulk zip."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import batched
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from ..errors import InputError
from ..workers import in_workers
from .files import open_bytes
from .panel import YEAR_DAYS
from .tables import reading
from .xbrl import ANNUAL_FORMS, COVER_TAGS, UNITS, Submitted, submitted

# Only this many firms' facts are ever held as Python objects, in each worker.
FIRMS_AT_ONCE = 16
COLUMNS = ["entity", "item", "unit", "accession", "filed", "start", "end", "value"]


def is_companyfacts(path: Path) -> bool:
    with reading(path), open_bytes(path) as file:
        head = file.read(1000)
    return b'"facts"' in head or b'"entityName"' in head or head.strip() == b"{}"


def read_companyfacts(loose: Sequence[Path], archives: Mapping[Path, Sequence[str]]) -> Iterator[Submitted]:
    sources: list[tuple[Path | None, Sequence[str]]] = [(None, list(map(str, loose))), *archives.items()]
    jobs = [(archive, some) for archive, names in sources for some in batched(names, FIRMS_AT_ONCE, strict=False)]
    return in_workers(_read_firms, jobs, each=2)


def _read_firms(job: tuple[Path | None, Sequence[str]]) -> Submitted:
    (archive, names), rows, left_out = job, [], Counter[str]()
    with zipfile.ZipFile(archive) if archive else nullcontext() as zipped:
        for name in names:
            with reading(Path(archive or "", name)), zipped.open(name) if zipped else open_bytes(Path(name)) as file:
                firm = orjson.loads(file.read().removeprefix(b"\xef\xbb\xbf"))
            try:
                own = list(_annual_facts(firm))
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise InputError(f"{name} is not laid out as the SEC's companyfacts are ({error!r}).") from error
            left_out["a firm with no 10-K in us-gaap"] += not own
            rows += own
    facts = pd.DataFrame(rows, columns=COLUMNS)
    facts = facts.assign(
        **{
            name: pd.to_datetime(facts[name], format="%Y-%m-%d", errors="coerce").dt.as_unit("us")
            for name in COLUMNS[4:7]
        }
    )
    facts = facts.assign(at_a_date=facts["start"].isna())
    facts = facts[facts["at_a_date"] | (facts["end"] - facts["start"]).dt.days.between(*YEAR_DAYS)]
    reports = _reports(facts)
    left_out["a 10-K with no figures for a whole year"] += facts["accession"].nunique() - len(reports)
    return submitted(reports, facts, left_out)


def _annual_facts(firm: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    taxonomies = firm.get("facts") or {}
    if tags := taxonomies.get("us-gaap"):
        entity, cover = str(int(firm["cik"])), taxonomies.get("dei", {})
        for tag, own in (tags | {tag: cover[tag] for tag in cover.keys() & COVER_TAGS}).items():
            for unit in own["units"].keys() & UNITS.keys():
                # One accession may report for several firms.
                for fact in own["units"][unit]:
                    if fact["form"] in ANNUAL_FORMS:
                        yield (
                            entity,
                            tag,
                            unit,
                            entity + fact["accn"],
                            fact["filed"],
                            fact.get("start"),
                            fact["end"],
                            None if fact["val"] is None else float(fact["val"]),
                        )


def _reports(facts: pd.DataFrame) -> pd.DataFrame:
    """`fy` is not to be trusted, so a report's year is the last for which it has a good share of its figures."""
    yearly = facts[~facts["at_a_date"] & (facts["end"] <= facts["filed"])]
    ends = yearly.groupby(["accession", "entity", "filed", "end"]).size().reset_index(name="facts")
    ends = ends[ends["facts"] >= ends.groupby("accession")["facts"].transform("max") / 3]
    return ends.groupby("accession").last().rename(columns={"end": "period_end"})[["entity", "period_end", "filed"]]

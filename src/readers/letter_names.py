"""What the names of files and folders say of a letter: its firm, its date and its author's role."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import regex

from .columns import plain
from .paths import uncompressed_name

DATED = regex.compile(
    r"(?i)(?<!\d)(?:fy ?)?(19[5-9]\d|20[0-4]\d)"
    r"(?:[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3]\d))?|[-_ ]?(q[1-4])|[-_]((?:19|20)?\d\d))?(?!\d)年?"
)
ROLES = {
    "chair": "chair chairman chairmans chairwoman chairperson presidente presidenta 董事长",
    "ceo": "ceo ceos gerente 总经理 首席执行官",
}
GENERIC = (
    "letter letters ltr annual report reports ar shareholder shareholders stockholders to the of from s final draft "
    "copy scan scanned text txt pdf pdfs html data docs documents files carta cartas a los del accionistas memoria "
    "memorias anual vice deputy 致股东信 致股东的信 股东信 年报"
)
FILLER = set(" ".join([GENERIC, *ROLES.values()]).split())
TOKEN = regex.compile(r"[\p{L}\p{N}&]+(?:\.[\p{L}\p{N}]+)*|(?<=\w)-(?=\w)")


def from_names(found: Mapping[str, Path]) -> pd.DataFrame:
    """`entity`, `date` (as text) and `role`, on the files' names."""
    rows = pd.DataFrame([_read_name(name, path) for name, path in found.items()], index=list(found), dtype="str")
    folder = rows["folder"].mask(
        rows["folder"].isin([name for name, own in rows.groupby("folder") if _holds_firms(name, own)])
    )
    return rows[["date", "role"]].assign(entity=folder.fillna(rows["own"]).fillna(rows["above"]).str.upper())


def _holds_firms(folder: str, letters: pd.DataFrame) -> bool:
    """As an industry's does: its letters go by several names, and none is the folder's."""
    names = letters["own"].str.upper()
    return bool(
        names.notna().all() and names.nunique() > 1 and not names.str.contains(folder.upper(), regex=False).any()
    )


def _read_name(name: str, path: Path) -> dict[str, str | None]:
    parts = [uncompressed_name(path).stem, *(parent.name for parent in path.parents)]
    # Above the folder that holds them all, only that folder's own name is about the letters.
    depth = name.count("/")
    dates = (found[-1] for part in parts[: depth + 2] if (found := DATED.findall(part)))
    spoken = {plain(token) for part in parts[: depth + 1] for token in TOKEN.findall(part)}
    vice = "vice " if spoken & {"vice", "deputy"} else ""
    return {
        "own": _firm(parts[0]),
        "folder": next(filter(None, map(_firm, parts[1 : depth + 1])), None),
        "above": next(filter(None, map(_firm, parts[depth + 1 : depth + 3])), parts[depth + 1]),
        "date": next(("-".join(filter(None, date)) for date in dates), None),
        "role": " and ".join(vice + role for role, names in ROLES.items() if spoken & {*names.split()}) or None,
    }


def _firm(name: str) -> str | None:
    dates = list(DATED.finditer(name))
    rest = name[: dates[-1].start()] + " " + name[dates[-1].end() :] if dates else name
    tokens = TOKEN.findall(regex.sub(r"(?i)\(\d\)|(?<![^\W_])(?:v|part[_ ]?)\d\b|(?<=gerente.)general", " ", rest))
    # A, S and AR are tickers too.
    if len(tokens) == 1 and (len(tokens[0]) == 1 or tokens[0] == "AR"):
        return str(tokens[0])
    # The A of AGUAS-A is no filler.
    kept = [
        own
        for last, own in zip(["", *tokens], tokens, strict=False)
        if plain(own) not in FILLER or (last, own) == ("-", "A")
    ]
    return regex.sub(r"(?: -)+ ", "-", " ".join(kept).strip("- ")) or None


def has_role(roles: pd.Series, wanted: str) -> pd.Series:
    """By whole words, so that a vice chairman is no chairman. `chair` and `ceo` stand for their usual names too."""
    kin = next((names.split() for names in ROLES.values() if plain(wanted) in names.split()), [wanted])
    pattern = "|".join(rf"{name}" if regex.match(r"\p{Han}", name) else rf"\b{regex.escape(name)}\b" for name in kin)
    pattern += "|chief executive" if "ceo" in kin else ""
    role = regex.compile(rf"(?i)(?<!(?:vice|deputy)[- ]|副)(?:{pattern})")
    return roles.map(lambda own: bool(role.search(own)), na_action="ignore").fillna(False).astype(bool)

"""Which files belong to which call, by the dates and tickers in their names and their folders' names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex

from ..errors import InputError, listed
from ..ledger import Ledger

AUDIO = (".wav", ".mp3", ".flac", ".ogg")
OTHER_AUDIO = (".m4a", ".aac", ".mp4", ".wma", ".opus", ".webm")
NOT_TRANSCRIPTS = ("readme", "license", "licence")
DATE = regex.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?!\d)")
NO_TICKER = regex.compile(
    r"(?i)transcripts?|earnings|calls?|audio|recording|text|features|part\d*|q[1-4]|[1-4]q\d*|fy\d+"
)
# Qin and Yang's clips are SPEAKER_PARAGRAPH_SENTENCE.
NUMBERED = regex.compile(r"(?P<speaker>.*?)(?:[_ -]*+(?P<number>\d++))+")

# A ticker, and a date as YYYYMMDD.
Name = tuple[str, str]


@dataclass(frozen=True)
class CallFiles:
    transcript: Path
    # One recording, or a clip a sentence in their order.
    audio: tuple[Path, ...] = ()
    measures: Path | None = None


def call_name(path: Path) -> Name | None:
    """From the file's own name, or else that of the folder or the one above it."""
    parts = [path.stem, *(parent.name for parent in path.parents)]
    for place, part in enumerate(parts[:3]):
        if date := DATE.search(part):
            # In AAPL/Q1_2020-01-28.txt the ticker is the folder's.
            ticker = next(filter(None, map(_ticker, parts[place : place + 2])), None)
            return (ticker, "".join(date.groups())) if ticker else None
    return None


@cache
def _ticker(name: str) -> str:
    words = [word.strip(" -") for word in regex.split(r"_| - ", DATE.sub("_", name)) if word.strip(" -")]
    # CALL is a ticker too, where nothing else could be.
    meant = [
        word
        for word in words
        if not NO_TICKER.fullmatch(word) or (len(words) == 1 and word.isalpha() and word.isupper())
    ]
    return " ".join([*meant[:1], *(word for word in meant[1:] if not word.isdigit())]).upper()


def files_under(folder: Path) -> list[Path]:
    # A Mac adds a ._ twin of each file to its archives.
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def is_transcript(path: Path) -> bool:
    return path.suffix.lower() == ".txt" and path.stem.lower() not in NOT_TRANSCRIPTS


def by_name(files: Iterable[Path], option: str, ledger: Ledger) -> dict[Name, CallFiles]:
    groups: dict[Name | None, list[Path]] = defaultdict(list)
    for path in files:
        groups[call_name(path)].append(path)
    if unnamed := list(filter(is_transcript, groups[None])):
        raise InputError(
            f"{option}: the name of {listed(unnamed, 3)} gives no ticker and date, as 20200128_AAPL would. Rename the "
            "file or its folder, or give a table of calls with the columns ticker, date, transcript and audio."
        )
    calls = {name: one_call(own, name[0]) for name, own in groups.items() if name and any(map(is_transcript, own))}
    note_unused((path for own in groups.values() for path in own), calls.values(), ledger)
    return calls


def one_call(files: Sequence[Path], whose: str) -> CallFiles:
    if len(texts := list(filter(is_transcript, files))) != 1:
        raise InputError(f"{whose} has {len(texts)} transcripts for one call, where one is needed. {listed(texts, 3)}")
    tables = [path for path in files if path.suffix.lower() == ".csv"]
    measures = (path for path in tables if "features" in path.stem.lower() or path.stem == texts[0].stem)
    return CallFiles(texts[0], in_order(files), next(measures, None))


def note_unused(files: Iterable[Path], calls: Iterable[CallFiles], ledger: Ledger) -> None:
    used = {clip.with_suffix("") for call in calls for clip in call.audio}
    if unused := [p.name for p in files if p.suffix.lower() in AUDIO + OTHER_AUDIO and p.with_suffix("") not in used]:
        ledger.note(
            "Audio was left unused, as it is not wav, mp3, flac or ogg, has no transcript of its ticker and date, or "
            f"has no clear place among a call's clips: {listed(unused)}."
        )


def in_order(files: Sequence[Path]) -> tuple[Path, ...]:
    """By number, as 2 comes before 10, and whoever the speaker is. Nothing, where the numbers settle no order."""
    # One recording may lie there in two formats.
    audio = list({path.with_suffix(""): path for path in files if path.suffix.lower() in AUDIO}.values())
    if len(audio) < 2:
        return tuple(audio)
    numbered = [
        (tuple(map(int, found.captures("number"))), path)
        for path in audio
        if (found := NUMBERED.fullmatch(DATE.sub("", path.stem)))
    ]
    return tuple(path for _, path in sorted(numbered)) if len(dict(numbered)) == len(numbered) > 1 else ()


def clip_speaker(clip: Path) -> str:
    found = None if DATE.search(clip.stem) else NUMBERED.fullmatch(clip.stem)
    return found["speaker"] if found and len(found.captures("number")) > 1 else ""

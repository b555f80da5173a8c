"""The public data sets: fetch what is pinned, and say where to get the rest."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import pooch

from ..console import console
from ..errors import InputError

GITHUB = "https://raw.githubusercontent.com"

BY_HAND = {
    "news/phrasebank/Sentences_50Agree.txt": (
        "The Financial PhraseBank (Malo et al., CC BY-NC-SA 3.0) has no pinned download. Get "
        "FinancialPhraseBank-v1.0.zip from https://huggingface.co/datasets/takala/financial_phrasebank and unpack "
        "its Sentences_50Agree.txt (one `sentence@label` a line)"
    ),
    "news/dansmp/news_*.xlsx": (
        "The DANSMP headlines (MIT) have no pinned download. Name your own news with data.news and its "
        "prices with data.prices, or save that data set's rows for 601668, 601669, 601727 and 601766"
    ),
    "calls/maec_2015_2016.tar.xz": (
        "MAEC (Li, Yang, Smyth and Dong, CC BY-SA 4.0) has no pinned download. Get MAEC_Dataset from the GitHub "
        "account Earnings-Call-Dataset and name that folder with data.calls, or pack its calls of 2015 and 2016"
    ),
    "filings/simfin_annual.parquet": (
        "SimFin's data may not be passed on. Get the annual income, balance and cash-flow files from simfin.com and "
        "name their folder with data.filings, or join them"
    ),
    "filings/monthly_prices.parquet": (
        "SimFin's statements come with no prices. Name your own with data.prices, or save the firms' month-end closes "
        "(ticker, date, close, adj_close)"
    ),
    "filings/Portfolios_Formed_on_ME.csv": (
        "Set data.size_deciles=null to build the deciles from the panel. Or get Portfolios Formed on Size from Kenneth "
        "French's data library, and unpack it"
    ),
    "ratings/documents.parquet": (
        "The ratings come with no texts. Name a folder of the firms' 10-Ks with data.documents, or save a table "
        "(ticker, date, kind, text)"
    ),
    "calls/prices.parquet": (
        "MAEC comes with no prices. Name your own with data.prices, or save the firms' daily adjusted closes from "
        "2014 to February 2017 (ticker, date, adj_close)"
    ),
}


@dataclass(frozen=True)
class Pin:
    file: str
    url: str
    sha256: str


def pins() -> list[Pin]:
    catalogue = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text(encoding="utf-8"))
    return [
        Pin(file, f"{GITHUB}/{repository['name']}/{repository['commit']}/{quote(pin['path'])}", pin["sha256"])
        for repository in catalogue["repository"]
        for file, pin in repository["files"].items()
    ]


def fetch_all(given: Iterable[object], root: str | None) -> None:
    """`root` is set only by a public data set."""
    for paths in given:
        if root is not None and isinstance(paths, str):
            fetch(Path(paths).expanduser(), Path(root).expanduser())


def fetch(path: Path, root: Path) -> None:
    """Download the catalogue's missing files at or under `path`. A user's own paths match none."""
    for file, advice in BY_HAND.items():
        if root / file == path and not any(root.glob(file)):
            raise InputError(f"{advice} to {path}, or point data_root at a folder that has it.")
    for pin in pins():
        target = root / pin.file
        if target.is_relative_to(path) and not target.exists():
            _download(pin, target)


def _download(pin: Pin, target: Path) -> None:
    console.print(f"Downloading {pin.url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        # pooch writes to a temporary file, and moves it into place only once its checksum is right.
        pooch.retrieve(pin.url, f"sha256:{pin.sha256}", target.name, target.parent, progressbar=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{pin.url} could not be downloaded intact: {error}\n"
            f"Put the file at {target}, or point data_root at a folder that has it."
        ) from error

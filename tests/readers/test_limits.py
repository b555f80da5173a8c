"""Files past the limits are refused in a process whose memory and time are capped."""

import gzip
import io
import sys
import tarfile
import zipfile

import numpy as np
import pytest
import soundfile
from helpers import ended, started, write

from tonecast import InputError
from tonecast.readers.archives import unpacked
from tonecast.readers.limits import MOST_CHARACTERS

CAPPED = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
from tonecast import InputError
from tonecast.features.audio import decode
from tonecast.ledger import Ledger
from tonecast.readers import archives, columns, documents, edgar, tables, transcripts
READERS = {
    "table": lambda path: tables.read_tables(str(path), "data.news", columns.Columns(), Ledger()),
    "archive": lambda path: archives.unpacked(path, path.name),
    "document": documents.read_document,
    "filing": lambda path: edgar.read_filing(path, []),
    "transcript": transcripts.read_lines,
    "audio": lambda path: decode([path]),
}
for path in sorted(Path().glob("*.*")):
    try:
        READERS[path.name.partition("-")[0]](path)
    except InputError as error:
        print(path.name, "limit" in str(error))
"""
MEGABYTE = b"a" * 10**6


def test_each_limit(tmp_path):
    write(tmp_path / "table-cell.csv", "text\n" + "a" * (MOST_CHARACTERS + 1))
    write(tmp_path / "table-deep.jsonl", '{"text": ' + "[" * 150 + "]" * 150 + "}")
    write(tmp_path / "table-deeper.json", "[" * 10**6)
    (tmp_path / "table-bomb.csv.gz").write_bytes(gzip.compress(MEGABYTE) * 1200 + b"")
    with (
        zipfile.ZipFile(tmp_path / "archive-bomb.zip", "w", zipfile.ZIP_DEFLATED) as zipped,
        zipped.open("a", "w") as file,
    ):
        file.writelines([MEGABYTE] * 300)
    (tmp_path / "table-bomb.xlsx").hardlink_to(tmp_path / "archive-bomb.zip")
    member = tarfile.TarInfo("a.txt")
    member.size = 10**12
    (tmp_path / "archive-bomb.tar").write_bytes(member.tobuf() + MEGABYTE)
    for name in ("document-a.txt", "document-a.pdf", "filing-a.htm", "transcript-a.txt"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(10**10)
    soundfile.write(tmp_path / "audio-a.wav", np.zeros(9 * 3600), samplerate=1)
    with started([sys.executable, "-c", CAPPED], tmp_path, {"OMP_NUM_THREADS": 1}) as process:
        done = ended(process)
    assert done.stdout.splitlines() == [f"{path.name} True" for path in sorted(tmp_path.iterdir())], done.stderr


def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TONECAST_CACHE", str(tmp_path / "cache"))
    with tarfile.open(tmp_path / "a.tar", "w") as tarred:
        tarred.addfile(tarfile.TarInfo("../../escaped.txt"), io.BytesIO())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("../../escaped.txt", "")
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpacked(tmp_path / "a.tar", "tar")
    folder = unpacked(tmp_path / "a.zip", "zip")
    assert list(tmp_path.rglob("escaped.txt")) == [folder / "escaped.txt"]
    (folder / "escaped.txt").unlink()
    assert (unpacked(tmp_path / "a.zip", "zip") / "escaped.txt").exists()

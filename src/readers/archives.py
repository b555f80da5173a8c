"""An archive, unpacked once into the cache."""

import json
import lzma
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from ..cache import cache_folder
from ..errors import InputError
from ..locks import acquire_lock
from .limits import check_unpacked, check_zip

FAULTS = (InputError, OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.bz2")


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(ARCHIVES)


def unpacked(path: Path, checksum: str) -> Path:
    folder = cache_folder("archives") / checksum[:32]
    # Written last. Cleaners of scratch disks delete old files one by one, which would lose calls without a word.
    receipt = folder.with_suffix(".json")
    with acquire_lock(folder.with_suffix(".lock")):
        if not (receipt.is_file() and receipt.read_bytes() == _contents(folder)):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                _extract(path, folder)
            except FAULTS as error:
                shutil.rmtree(folder, ignore_errors=True)
                raise InputError(f"{path} cannot be unpacked: {error}") from error
            receipt.write_bytes(_contents(folder))
    return folder


def _contents(folder: Path) -> bytes:
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    return json.dumps(sizes, sort_keys=True).encode()


def _extract(path: Path, folder: Path) -> None:
    """Neither library lets a member be written outside the folder."""
    folder.mkdir()
    if path.suffix.lower() == ".zip":
        check_zip(path)
        with zipfile.ZipFile(path) as zipped:
            zipped.extractall(folder)
        return
    with tarfile.open(path) as tarred:
        size = 0
        for count, member in enumerate(tarred, 1):
            check_unpacked(path, size := size + member.size, count)
            tarred.extract(member, folder, filter="data")

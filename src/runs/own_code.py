"""Finding the user's own configs and components."""

import os
import sys
from pathlib import Path

from ..errors import InputError


def add_config_dir(folder: str | os.PathLike[str]) -> Path:
    """Modules in that folder or beside it can then be imported, here and in every process that the run starts."""
    if not (path := Path(folder).expanduser().absolute()).is_dir():
        raise InputError(f"--config-dir: there is no folder at {folder}.")
    added = [own for own in map(str, (path, path.parent)) if own not in sys.path]
    sys.path += added
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *added]))
    return path

"""The one error that users are meant to see."""

import difflib
import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in the user's files or options. The command line prints its message with no traceback."""


NO_ROOM = [*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full"]


@contextmanager
def machine_faults() -> Iterator[None]:
    """A full disk or memory is no fault in the code, though each library reports it in an error of its own."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            if any(words in str(cause) for words in NO_ROOM):
                raise InputError(
                    f"A file cannot be written, for want of room ({str(cause).splitlines()[0]}). Free some, or move "
                    "run_dir or TONECAST_CACHE. The same command then goes on from what is finished."
                ) from error
            cause = cause.__context__
        if isinstance(error, MemoryError) or "out of memory" in str(error) or "can't allocate memory" in str(error):
            raise InputError(
                "Memory ran out. Lower model.batch_size or model.max_length, or give less data."
            ) from error
        if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS):
            raise InputError(f"{error.filename}: {error.strerror}.") from error
        raise


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def listed(values: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short so that 500 tickers stay one line."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest

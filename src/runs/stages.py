"""The stages of a run: each is timed, and a costly one is kept so that a restart need not repeat it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..atomic import write_json
from ..errors import InputError
from ..ledger import Ledger
from .folder import read_json
from .opening import whole


class Stages:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._add(name, time.perf_counter() - start)

    def _add(self, name: str, seconds: float) -> None:
        self.seconds[name] = round(self.seconds.get(name, 0) + seconds, 3)

    def kept[Made](
        self,
        name: str,
        receipt: Path,
        make: Callable[[Ledger], Made],
        save: Callable[[Made], object],
        load: Callable[[], Made],
    ) -> Made:
        """The receipt is written last, so it shows that what was saved is whole. It holds the stage's notes too."""
        try:
            with whole(receipt):
                entry = read_json(receipt)
                made = load()
        except InputError:
            # Not done yet, or damaged since.
            entry = {}
        if not entry:
            receipt.unlink(missing_ok=True)
            own, start = Ledger(), time.perf_counter()
            made = make(own)
            entry = {"seconds": time.perf_counter() - start, "notes": own.notes, "dropped": own.dropped}
            receipt.parent.mkdir(parents=True, exist_ok=True)
            save(made)
            write_json(receipt, entry)
        self._add(name, entry["seconds"])
        for note in entry["notes"]:
            self.ledger.note(note)
        for source, reasons in entry["dropped"].items():
            for reason, rows in reasons.items():
                self.ledger.count(source, reason, rows)
        return made

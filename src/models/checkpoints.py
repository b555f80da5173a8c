"""Checkpoints from which training goes on exactly as if it had never stopped."""

import time
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.io import TorchCheckpointIO

from .. import ranks
from ..atomic import replacing
from ..console import console
from ..signals import Stopped, handling

SHORTEST_INTERVAL = 15
# With no interval given, the wait is this many times the last write, so that writing takes 2% of the time.
WAIT_PER_WRITE = 50


class AtomicFiles(TorchCheckpointIO):
    """Lightning's own go by way of the temporary folder, from which a move to a shared disk is not atomic."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # Given a name, torch would not say why a write had failed.
        with replacing(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *args: Any, **options: Any) -> dict[str, Any]:
        """Rank 0 reads it for all, so the nodes need no disk in common."""
        return ranks.broadcast(torch.load(path, map_location="cpu", weights_only=True) if ranks.rank() == 0 else {})


def is_usable(path: Path) -> bool:
    """A checkpoint is a zip, whose checksums torch does not check."""
    if not path.exists():
        return False
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as zipped:
        if zipped.testzip() is None:
            return True
    console.print(f"The checkpoint {path} is damaged, so this model is trained afresh.")
    return False


class Checkpoints(pl.Callback):
    """Saves by the clock and on SIGTERM, always just before a batch.

    There the last step, its validation and the decision to stop early are all complete, and Lightning's loops resume
    without skipping or repeating any of them.
    """

    def __init__(self, path: Path, seconds: float | None, seed: int) -> None:
        self._path, self._seconds, self._seed = path, seconds, seed
        self._random_states: list[list[torch.Tensor]] = []
        self._stopping = False
        self._open = ExitStack()

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        # Lightning's handler would exit with code 0, save nothing, and could block in a broadcast.
        self._open.enter_context(handling(SIGTERM=self._stop_soon))
        self._device, self._first_step = module.device, trainer.global_step
        self._wait(0)
        if self._first_step:
            console.print(f"Going on from the checkpoint at step {self._first_step}.")
        if ranks.rank():
            # Ranks with one seed would drop out the same units.
            torch.manual_seed(hash((self._seed, ranks.rank(), self._first_step)))

    def on_train_batch_start(self, trainer: pl.Trainer, *args: Any, **options: Any) -> None:
        for states in self._random_states[ranks.rank() :][:1]:
            torch.set_rng_state(states[0])
            if self._device.type == "cuda" and len(states) > 1:
                torch.cuda.set_rng_state(states[1], self._device)
        self._random_states = []
        stopping, due = ranks.broadcast((self._stopping, time.monotonic() >= self._due))
        if (stopping or due) and trainer.global_step > self._first_step:
            start = time.monotonic()
            trainer.save_checkpoint(self._path, weights_only=False)
            self._wait(time.monotonic() - start)
        if stopping:
            raise Stopped

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._open.close()
        if ranks.broadcast(self._stopping):
            raise Stopped

    def on_exception(self, trainer: pl.Trainer, module: pl.LightningModule, exception: BaseException) -> None:
        self._open.close()

    def state_dict(self) -> dict[str, Any]:
        on_gpu = [torch.cuda.get_rng_state(self._device)] if self._device.type == "cuda" else []
        return {"random_states": ranks.gather([torch.get_rng_state(), *on_gpu])}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._random_states = state_dict["random_states"]

    def _stop_soon(self, *_: Any) -> None:
        self._stopping = True

    def _wait(self, writing: float) -> None:
        usual = max(SHORTEST_INTERVAL, WAIT_PER_WRITE * writing)
        self._due = time.monotonic() + (usual if self._seconds is None else self._seconds)

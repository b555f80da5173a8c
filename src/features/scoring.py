"""Scoring many texts with a fixed network, in the fastest precision that keeps their scores close to fp32's."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from .. import ranks
from ..console import progress
from .encoders import is_headless
from .forward import text_logits
from .hardware import pick_dtype, suits_onednn
from .packed import Products, can_pack, whole_layers
from .packing import Window, token_budget, token_count, within_budget
from .pooling import get_vector_width
from .precision import Precision
from .prepacked import prepacked_products
from .score_error import Calibration, find_sensitive_rows, splice_texts

Texts = Sequence[list[Window]]

# On x86 only the layers' products are in int8 or bf16. Elsewhere the whole network is cast, which has larger errors.
INT8, BF16, BF16_NETWORK, FP32 = "int8", "bf16", "bf16_network", "fp32"
# The approximate time of a pass relative to fp32. Constants keep the choice of precision reproducible.
RELATIVE_COSTS = {INT8: 0.5, BF16: 0.62, BF16_NETWORK: 0.3}
# New texts are rescored more often than validation texts, so a stage must save this fraction of the time on the latter.
MIN_SAVING = 0.15
# For an explicit precision=bf16 on a model that was not calibrated in it.
DEFAULT_BF16_CALIBRATION = Calibration(logit_error=0.5, rescored_fraction=1.0)
MIN_CALIBRATION_TEXTS = 100
MAX_CALIBRATION_TEXTS = 500
TOKENS_WORTH_A_BAR = 20_000
# Each worker holds Python's lock between operations, which limits how many can be kept busy.
MOST_WORKERS = 16


class Scorer:
    """Computes the logits of `network` on `device`, or its vectors if it has no head.

    A classifier runs in `stages` of increasing precision, each on the texts whose scores are sensitive to the errors
    of the stage before it. `calibrations` holds those errors by stage, and `class_scores` the score of each class.
    With `precision="auto"`, a stage that has no calibration is not used. Vectors take one stage, bf16 or fp32.
    """

    def __init__(
        self,
        network: Any,
        device: torch.device,
        precision: Precision,
        calibrations: Mapping[str, Calibration] | None = None,
        class_scores: Sequence[float] = (),
    ) -> None:
        self.network = network.to(device).eval()
        self.calibrations = dict(calibrations or {})
        self._requested_precision, self._class_scores = precision, np.array(class_scores)
        self._prepared: dict[str, tuple[Any, list[Products] | None]] = {}
        self._low_precision_stages = _list_low_precision_stages(network, device, precision)

    @property
    def stages(self) -> list[str]:
        if is_headless(self.network):
            return self._low_precision_stages or [FP32]
        if self._requested_precision != "auto":
            return [*self._low_precision_stages, FP32]
        stages, cost = [FP32], 1.0
        for stage in reversed(self._low_precision_stages):
            if calibration := self.calibrations.get(stage):
                cost_with_stage = RELATIVE_COSTS[stage] + calibration.rescored_fraction * cost
                if cost_with_stage < (1 - MIN_SAVING) * cost:
                    stages, cost = [stage, *stages], cost_with_stage
        return stages

    @property
    def precision(self) -> str:
        """The precision of the first stage: int8, bf16 or fp32."""
        return self.stages[0].partition("_")[0]

    def calibrate(self, texts: Texts) -> None:
        """Measure the errors of each low precision of this device on the validation `texts`, if there are enough."""
        if len(texts) < MIN_CALIBRATION_TEXTS or not self._low_precision_stages:
            return
        texts = texts[:: math.ceil(len(texts) / MAX_CALIBRATION_TEXTS)]
        texts = [*texts, *splice_texts(texts, len(texts))]
        fp32_logits = self._run_stage(FP32, texts, "Calibrating")
        for stage in self._low_precision_stages:
            logits = self._run_stage(stage, texts, "Calibrating")
            self.calibrations[stage] = Calibration.from_logits(logits, fp32_logits, self._class_scores)
        self._prepared.clear()

    def __call__(self, texts: Texts) -> np.ndarray:
        if ranks.size() == 1:
            return self._compute_logits(texts)
        hands = ranks.deal([token_count(text) for text in texts])
        shares = ranks.on_every_rank(self._compute_logits, [[texts[place] for place in hand] for hand in hands])
        return np.asarray(np.concatenate(shares)[np.argsort(np.concatenate(hands))])

    def __reduce__(self) -> tuple[Any, ...]:
        """Another rank builds its own, on its own device."""
        network, device = self.network, self.network.device
        on_cpu = network if device.type == "cpu" else copy.deepcopy(network).cpu()
        options = self._requested_precision, self.calibrations, self._class_scores
        return Scorer, (on_cpu, torch.device(device.type), *options)

    def _compute_logits(self, texts: Texts) -> np.ndarray:
        stages, indices = self.stages, np.arange(len(texts))
        logits = self._run_stage(stages[0], texts, "Scoring")
        for previous, stage in pairwise(stages):
            logit_error = self.calibrations.get(previous, DEFAULT_BF16_CALIBRATION).logit_error
            indices = indices[find_sensitive_rows(logits[indices], logit_error, self._class_scores)]
            if not len(indices):
                break
            logits[indices] = self._run_stage(stage, [texts[index] for index in indices.tolist()], "Rescoring")
        return logits

    def _run_stage(self, stage: str, texts: Texts, description: str) -> np.ndarray:
        if stage not in self._prepared:
            self._prepared[stage] = _prepare_stage(self.network, stage)
        network, products = self._prepared[stage]
        return _score(network, texts, products, f"{description} in {stage.partition('_')[0]}")


def _suits_onednn(network: Any, device: torch.device) -> bool:
    config = network.config
    return bool(
        suits_onednn(device) and can_pack(network) and config.hidden_act == "gelu" and config.num_hidden_layers > 1
    )


def _list_low_precision_stages(network: Any, device: torch.device, precision: Precision) -> list[str]:
    """Return the stages below fp32 that `precision` allows on `device`, fastest first."""
    uses_onednn = _suits_onednn(network, device)
    # Vectors cannot be rescored by their sensitivity, and int8 moves the probabilities computed from them too far.
    stages = [INT8] if precision == "auto" and uses_onednn and not is_headless(network) else []
    if pick_dtype(precision, device) == torch.bfloat16:
        stages.append(BF16 if uses_onednn else BF16_NETWORK)
    return stages


def _prepare_stage(network: Any, stage: str) -> tuple[Any, list[Products] | None]:
    """Return the network and the replacement products of `stage`. The weights of `network` stay in fp32."""
    if stage == BF16_NETWORK:
        return copy.deepcopy(network).to(torch.bfloat16), None
    if stage == INT8:
        # numba takes a moment to import, which fp32 is spared.
        from .int8 import int8_products

        return network, [int8_products(layer, pick_dtype("auto", network.device)) for layer in whole_layers(network)]
    if not _suits_onednn(network, network.device):
        return network, None
    dtype = torch.bfloat16 if stage == BF16 else torch.float32
    return network, [prepacked_products(layer, dtype) for layer in whole_layers(network)]


def _score(network: Any, texts: Texts, products: Sequence[Products] | None, description: str) -> np.ndarray:
    sizes = np.array([token_count(text) for text in texts], dtype=np.int64)
    # Sorted, most of a pack is one block of like lengths. Longest first, so that the cores finish together.
    order = np.argsort(-sizes, kind="stable")
    packs = [order[part] for part in within_budget(sizes[order].tolist(), token_budget(network.device))]

    @torch.inference_mode()
    def score(places: np.ndarray) -> torch.Tensor:
        return text_logits(network, [texts[place] for place in places.tolist()], products)

    width = get_vector_width(network.config) if is_headless(network) else network.config.num_labels
    scored, total = [torch.empty(0, width, device=network.device)], int(sizes.sum())
    with (
        progress(description, total, shown=total > TOKENS_WORTH_A_BAR) as advance,
        _core_by_core(len(packs), network.device) as mapped,
    ):
        for places, logits in zip(packs, mapped(score, packs), strict=True):
            scored.append(logits)
            advance(int(sizes[places].sum()))
    return np.asarray(torch.cat(scored).cpu().numpy()[np.argsort(order)])


@contextmanager
def _core_by_core(jobs: int, device: torch.device) -> Iterator[Callable[..., Iterator[torch.Tensor]]]:
    """A `map`. Given enough jobs, each core takes whole ones: sharing every operation leaves cores waiting."""
    cores = torch.get_num_threads()
    workers = cores // math.ceil(cores / MOST_WORKERS)
    if device.type != "cpu" or jobs < 4 * workers:
        yield map
        return
    # glibc keeps freed memory up to twice the largest block under 32 MB that it has freed. With none this large, the
    # workers hand their pages back after each pack and fault them in again.
    np.empty(31 << 20, np.uint8)
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)

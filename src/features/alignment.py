"""Where each sentence lies in a recording, by forced alignment on a wav2vec2 CTC model.

Aligning a whole call at once would take memory in proportion to its length squared. So the recording is first cut at
places where the words that the model hears agree with the transcript, and each piece is aligned by itself.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise

import numpy as np
import regex
import torch
from num2words import num2words
from rapidfuzz.distance import Indel
from torchaudio.functional import forced_align, merge_tokens
from transformers import AutoModelForCTC, AutoTokenizer

from ..console import progress
from ..errors import InputError
from . import encoders
from .audio import RATE

# Samples from one of the model's frames to the next. The lengths below are in frames, 50 to the second.
STRIDE = 320
HEARD_AT_ONCE, CONTEXT = 750, 40
SHORTEST_PIECE = 1000
WORDS_TO_ANCHOR = 4
# Frames times tokens. A piece as large as this has gone ten minutes with no agreement, so its text is not its speech.
LARGEST_PIECE = 3e8
# The log chance, a frame, of speech between sentences that the transcript leaves out, such as an analyst's question.
UNTRANSCRIBED = -2.0
# CTC marks a letter's middle, so a sentence reaches a little past its first and last.
MARGIN_SECONDS = 0.15
NUMBER = regex.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")

Word = tuple[int, ...]


class Aligner:
    def __init__(self, name: str, language: str, device: torch.device) -> None:
        self._language = language
        self._model = encoders.open_pretrained(AutoModelForCTC, name, "data.aligner").to(device).eval()
        tokenizer = encoders.open_pretrained(AutoTokenizer, name, "data.aligner")
        if getattr(self._model.config, "inputs_to_logits_ratio", None) != STRIDE:
            raise InputError(f"data.aligner={name} is not a wav2vec2 model with 50 frames a second.")
        self._letters = {letter.lower(): code for letter, code in tokenizer.get_vocab().items() if len(letter) == 1}
        self._blank, self._space = tokenizer.pad_token_id, self._letters.pop(tokenizer.word_delimiter_token)
        self._anything: int = self._model.config.vocab_size

    def __call__(self, wave: np.ndarray, sentences: Sequence[str]) -> np.ndarray:
        """For each sentence: its start and end in seconds, and the mean chance of its letters. NaN if not found."""
        spelt = [(place, word) for place, sentence in enumerate(sentences) for word in self._spell(sentence)]
        emissions = self._emissions(wave)
        # Each token with its sentence. Between sentences, anything may be said.
        tokens: list[tuple[int, int]] = []
        starts = []
        for (last, _), (place, word) in pairwise([(-1, ()), *spelt]):
            starts.append(len(tokens))
            tokens += [(self._space if place == last else self._anything, -1), *((letter, place) for letter in word)]
        tokens.append((self._anything, -1))
        cuts = [(starts[word], frame) for word, frame in self._anchors([word for _, word in spelt], emissions)]

        found: list[list[tuple[int, int, float]]] = [[] for _ in sentences]
        for (first, start), (last, end) in pairwise([(0, 0), *cuts, (len(tokens), len(emissions))]):
            spans = self._align(emissions[start:end], [token for token, _ in tokens[first:last]])
            for (_, place), span in zip(tokens[first:last], spans, strict=False):
                if place >= 0:
                    found[place].append((start + span[0], start + span[1], span[2]))
        return np.array([_extent(letters, len(wave) / RATE) for letters in found], dtype=np.float32).reshape(-1, 3)

    def _spell(self, sentence: str) -> Iterator[Word]:
        text = NUMBER.sub(lambda number: f" {self._say(number[0])} ", sentence.lower().replace("’", "'"))
        if self._language == "en":
            text = text.replace("%", " percent ").replace("&", " and ")
        # Notes such as [inaudible] and <UNK> are not spoken.
        for word in regex.findall(r"[\p{L}']+", regex.sub(r"\[[^\]]*\]|<[^>]*>", " ", text)):
            letters = (each if each in self._letters else unicodedata.normalize("NFKD", each)[0] for each in word)
            if codes := tuple(self._letters[letter] for letter in letters if letter in self._letters):
                yield codes

    def _say(self, number: str) -> str:
        kind = "year" if regex.fullmatch(r"(19|20)\d\d", number) else "cardinal"
        with suppress(NotImplementedError, OverflowError):
            return str(num2words(number.replace(",", ""), lang=self._language, to=kind))
        return ""

    @torch.inference_mode()
    def _emissions(self, wave: np.ndarray) -> torch.Tensor:
        """Log chances of each token in each frame, with one more column for speech that is not in the transcript."""
        frames, parts = len(wave) // STRIDE, [torch.empty(0, self._anything)]
        with progress("Listening", frames, shown=frames > 4 * HEARD_AT_ONCE) as advance:
            for start in range(0, frames, HEARD_AT_ONCE):
                before, count = min(start, CONTEXT), min(HEARD_AT_ONCE, frames - start)
                samples = torch.from_numpy(wave[(start - before) * STRIDE : (start + count + CONTEXT) * STRIDE])
                samples = torch.nn.functional.pad((samples - samples.mean()) / (samples.std() + 1e-7), (0, STRIDE))
                logits = self._model(samples[None].to(self._model.device)).logits[0, before : before + count]
                parts.append(logits.float().log_softmax(-1).cpu())
                advance(count)
        emissions = torch.cat(parts)
        quiet = emissions[:, [self._blank, self._space]].logsumexp(1, keepdim=True)
        return torch.cat([emissions, quiet.clamp(min=UNTRANSCRIBED)], dim=1)

    def _anchors(self, words: list[Word], emissions: torch.Tensor) -> Iterator[tuple[int, int]]:
        """Words of the transcript, each with the frame just past the word before it, well apart from each other."""
        best = emissions[:, : self._anything].argmax(1).tolist()
        runs = [(code, list(frames)[-1]) for code, frames in groupby(range(len(best)), key=best.__getitem__)]
        letters = [run for run in runs if run[0] != self._blank]
        heard = [list(own) for space, own in groupby(letters, key=lambda run: run[0] == self._space) if not space]
        last = 0
        for block in Indel.opcodes(words, [tuple(code for code, _ in word) for word in heard]):
            if block.tag == "equal" and block.src_end - block.src_start >= WORDS_TO_ANCHOR:
                for inside in range(WORDS_TO_ANCHOR // 2, block.src_end - block.src_start - 1):
                    if (frame := heard[block.dest_start + inside - 1][-1][1] + 1) - last >= SHORTEST_PIECE:
                        yield block.src_start + inside, (last := frame)

    def _align(self, emissions: torch.Tensor, tokens: list[int]) -> list[tuple[int, int, float]]:
        # CTC needs a frame for each token, and a blank between two of the same.
        needed = len(tokens) + sum(one == other for one, other in pairwise(tokens))
        if needed > len(emissions) or len(tokens) * len(emissions) > LARGEST_PIECE:
            return []
        path, scores = forced_align(emissions[None].contiguous(), torch.tensor([tokens]), blank=self._blank)
        return [(span.start, span.end, span.score) for span in merge_tokens(path[0], scores[0].exp(), self._blank)]


def _extent(letters: list[tuple[int, int, float]], seconds: float) -> tuple[float, float, float]:
    if not letters:
        return np.nan, np.nan, np.nan
    start, end = (frame * STRIDE / RATE for frame in (letters[0][0], letters[-1][1]))
    chance = float(np.mean([score for *_, score in letters]))
    return max(start - MARGIN_SECONDS, 0), min(end + MARGIN_SECONDS, seconds), chance

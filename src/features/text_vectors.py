"""One vector for a whole text, and the map that makes a linear model on it a kernel machine."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sentencex import segment

from .vectors import SentenceEncoder

# A text's opening sets its tone: the weight of sentence i, from 0, is the root of its length over LEAD + i.
LEAD = 3
# The kernel is exp(-SHARPNESS) between two texts as far apart as the average pair.
SHARPNESS = 2.0
MOST_LANDMARKS, MOST_CELLS = 1500, 20_000_000

Encode = Callable[[Sequence[str]], np.ndarray]


def _text_vectors(encoder: SentenceEncoder, texts: Iterable[str], language: str, cache: bool) -> np.ndarray:
    documents = [_sentences(text, language) for text in texts]
    encoded = encoder(documents) if cache else encoder.encode(documents)
    pooled = np.zeros((len(documents), encoder.width))
    for place, (sentences, vectors) in enumerate(zip(documents, encoded, strict=True)):
        pooled[place] = np.sqrt(list(map(len, sentences))) / (LEAD + np.arange(len(sentences))) @ vectors
    return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True))


def vector_maker(encoder: SentenceEncoder | None, language: str, cache: bool) -> Encode | None:
    return partial(_text_vectors, encoder, language=language, cache=cache) if encoder else None


def _sentences(text: str, language: str) -> Sequence[str]:
    return [sentence.strip() for sentence in segment(language, " ".join(text.split())) if sentence.strip()] or [text]


@dataclass(frozen=True)
class GaussianMap:
    """Nyström's features: their inner products are a Gaussian kernel, exactly so among the landmarks."""

    landmarks: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, seed: int) -> GaussianMap:
        count = min(len(vectors), MOST_LANDMARKS, max(MOST_CELLS // len(vectors), 100))
        landmarks = vectors[np.sort(np.random.default_rng(seed).choice(len(vectors), count, replace=False))]
        values, axes = np.linalg.eigh(_kernel(landmarks, landmarks))
        kept = values > 1e-4
        return cls(landmarks, axes[:, kept] / np.sqrt(values[kept]))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(_kernel(vectors, self.landmarks) @ self.whitening)


def _kernel(vectors: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Between unit vectors, half the squared distance is one less their inner product."""
    usual = max(1 - float(np.sum(landmarks.mean(0) ** 2)), 1e-6)
    return np.asarray(np.exp(-SHARPNESS * (1 - vectors @ landmarks.T) / usual))

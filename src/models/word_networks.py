"""The networks that BVANet is compared with, on words learnt from scratch. Token 0 is padding."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

Kind = Literal["feed_forward", "cnn", "lstm"]

# Kim's (2014) filter widths.
FILTERS = (3, 4, 5)


class WordNetwork(nn.Module):
    def __init__(self, kind: Kind, words: int, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.kind, self.embedding = kind, nn.Embedding(words, width, padding_idx=0)
        # At torch's scale of 1, a rare word would stay mostly noise.
        self.embedding.weight.data *= 0.1
        self.filters = nn.ModuleList(
            nn.Conv1d(width, width, size, padding=size - 1) for size in FILTERS if kind == "cnn"
        )
        self.lstm = nn.LSTM(width, width, batch_first=True) if kind == "lstm" else None
        self.hidden = nn.Linear(width, width) if kind == "feed_forward" else None
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width * max(len(self.filters), 1), classes))

    def forward(self, texts: Sequence[torch.Tensor]) -> torch.Tensor:
        """No text's logits depend on the padding that longer ones bring."""
        ids = pad_sequence(list(texts), batch_first=True).to(self.embedding.weight.device)
        vectors, lengths = self.embedding(ids), (ids > 0).sum(1, keepdim=True)
        if self.hidden:
            pooled = self.hidden(vectors.sum(1) / lengths.sqrt()).relu()
        elif self.lstm:
            pooled = _highest(self.lstm(vectors)[0], lengths)
        else:
            maps = zip(self.filters, FILTERS, strict=True)
            pooled = torch.cat([_highest(own(vectors.mT).mT, lengths + size - 1) for own, size in maps], 1).relu()
        logits: torch.Tensor = self.head(pooled)
        return logits.float()


def _highest(states: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    padding = torch.arange(states.size(1), device=states.device) >= lengths
    return states.masked_fill(padding[..., None], -torch.inf).amax(1)

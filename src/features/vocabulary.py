"""A WordPiece vocabulary of one's own."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tokenizers.trainers import WordPieceTrainer
from transformers import BertTokenizer

MARKS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
# Pieces are counted in memory, on documents from all through the corpus.
BYTES_SAMPLED = 2**27


def train_tokenizer(corpus: Path, size: int, max_length: int) -> Any:
    def sampled() -> Iterator[str]:
        with corpus.open(encoding="utf-8", newline="\n") as file:
            yield from islice(file, 0, None, 1 + corpus.stat().st_size // BYTES_SAMPLED)

    learner = BertTokenizer().backend_tokenizer
    letters = set(learner.normalizer.normalize_str("".join(set().union(*map(set, _batches(sampled()))))))
    # The trainer would number these in the order of a hash table, and it breaks ties by those numbers. A Chinese
    # character always stands alone.
    endings = sorted(f"##{letter}" for letter in letters if letter.isalnum() and not "\u4e00" <= letter <= "\u9fff")
    trainer = WordPieceTrainer(vocab_size=size, min_frequency=2, special_tokens=MARKS + endings, show_progress=False)
    learner.train_from_iterator(sampled(), trainer)
    return BertTokenizer(learner.get_vocab(with_added_tokens=False), model_max_length=max_length)


def _batches(lines: Iterator[str]) -> Iterator[str]:
    return iter(lambda: "".join(islice(lines, 1000)), "")

"""The BERT classifier, slowed from its second epoch on unless it has resumed: a test then has time to stop it."""

import time

from tonecast.models.bert import BertClassifier
from tonecast.models.bert_module import BertModule

__all__ = ["BertClassifier"]


def dawdle(module, *_):
    if module.current_epoch and not module.trainer.ckpt_path:
        time.sleep(2)


BertModule.on_train_batch_end = dawdle

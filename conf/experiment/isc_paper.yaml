# @package _global_
# Acuña's stack, split and refit.
defaults:
  - isc
  - override /model: stack_paper

name: isc_paper

data:
  outer_folds: 1
  val_share: 0.28
  test_share: 0.07
tasks:
  index:
    caveats:
      - >-
        As published, the served stack's heads, meta-model and threshold are all fitted on the same rows. The
        meta-model then trusts the heads too much, and the index rests on a threshold that no test has judged.
      - As published, the test set is 7% of the texts, so its figures move a good deal from seed to seed.
      - >-
        Departures from the source: the stop words and the range of strengths are our choices, repeats of a text count
        once, the intercept is not penalised, and where thresholds tie the middle one is taken.

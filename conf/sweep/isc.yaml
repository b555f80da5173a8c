# @package _global_
# python train.py -m sweep=isc. The stack tunes its own penalties, so this is for what it cannot choose.
defaults:
  - override /experiment: isc

# Every other row is tested in one fold or another.
data:
  val_share: 0.2

hydra:
  sweeper:
    n_trials: 12
    params:
      model.terms: choice(1000, 3000, 10000)
      model.meta_input: choice(logit, probability)
      model.inner_folds: choice(5, 10)

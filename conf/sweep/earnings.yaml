# @package _global_
# python train.py -m sweep=earnings
defaults:
  - override /experiment: earnings

data:
  val_year: true

hydra:
  sweeper:
    n_trials: 20
    params:
      model.learning_rate: tag(log, interval(0.005, 0.05))
      model.leaves: choice(6, 12, 24, 48)
      model.leaf_rows: choice(10, 20, 50, 100)
      model.column_share: interval(0.1, 0.8)

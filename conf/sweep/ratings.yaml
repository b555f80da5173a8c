# @package _global_
# python train.py -m sweep=ratings
defaults:
  - override /experiment: ratings

# Every other firm is tested in one fold or another.
data:
  val_share: 0.2

hydra:
  sweeper:
    n_trials: 12
    params:
      model.terms: choice(3000, 10000, 20000, 50000)
      model.topics: choice(20, 50, 100, 200)

# @package _global_
# python train.py -m sweep=bvanet
defaults:
  - override /experiment: bvanet

hydra:
  sweeper:
    n_trials: 20
    params:
      # From what suits a large encoder to past what suits a small one.
      model.learning_rate: tag(log, interval(1e-5, 3e-4))
      model.batch_size: choice(16, 32, 64)
      model.weight_decay: tag(log, interval(1e-3, 0.3))
      model.warmup: interval(0, 0.2)
      model.dropout: interval(0, 0.3)
      trainer.max_epochs: int(interval(2, 6))

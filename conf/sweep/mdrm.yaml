# @package _global_
# python train.py -m sweep=mdrm
defaults:
  - override /experiment: mdrm

hydra:
  sweeper:
    n_trials: 20
    params:
      model.learning_rate: tag(log, interval(3e-4, 1e-2))
      model.weight_decay: tag(log, interval(0.01, 3))
      model.text_dropout: interval(0, 0.8)
      model.audio_dropout: interval(0, 0.6)
      model.projection: choice(8, 16, 32)
      model.hidden: choice(8, 16, 32)

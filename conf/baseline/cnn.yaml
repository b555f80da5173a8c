# @package _global_
defaults:
  - /model@baselines.cnn: cnn

# @package _global_
defaults:
  - /model@baselines.lstm: lstm

# @package _global_
# An encoder learns from unlabelled text. Any experiment takes the run's folder as its model.encoder.
defaults:
  - /task@tasks.pretraining: pretraining
  - override /data: corpus
  - override /model: encoder

name: pretrain
objective: val/masked_loss

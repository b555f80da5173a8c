# @package _global_
defaults:
  - /model@baselines.word_list: word_list

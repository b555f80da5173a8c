# @package _global_
defaults:
  - /model@baselines.feed_forward: feed_forward

# @package _global_
# The served classifier again, not told which company a row is about.
baselines:
  blind: {like: model, name: blind, by_entity: false}

# @package _global_
# The share of news articles that write of economic uncertainty. There is no model to train.
defaults:
  - /task@tasks.index: keyword_index
  - /task@tasks.outcome: outcome
  - /task@tasks.var: var
  - override /data: articles

name: epu

tasks:
  outcome: {name: uncertainty}
  var: {table: index_series, cause: uncertainty, effect: change, level: null, first_window: 60}

# @package _global_
# A stack of logistic heads finds the optimistic paragraphs of letters to shareholders, and their share is the index.
defaults:
  - /model@baselines.majority: majority
  - /task@tasks.classification: classification
  - /task@tasks.index: index
  - /task@tasks.outcome: outcome
  - /task@tasks.var: var
  - override /data: letters
  - override /model: stack

name: isc
objective: val/log_loss

tasks:
  classification: {focus: positive}
  outcome: {name: optimism}
  var: {table: index_series, cause: optimism, effect: change, level: null, max_lag: 4, first_window: 20}

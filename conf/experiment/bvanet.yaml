# @package _global_
# A BERT classifier scores company news, and a VAR asks whether that sentiment forecasts returns.
defaults:
  - /model@baselines.svm: svm
  - /model@baselines.majority: majority
  - /task@tasks.classification: classification
  - /task@tasks.sentiment: sentiment
  - /task@tasks.volume: var
  - /task@tasks.volatility: var
  - /task@tasks.var: var
  - /task@tasks.backtest: backtest
  - override /data: news
  - override /model: bert

name: bvanet
objective: val/log_loss
tasks:
  # News often forecasts these better than returns. Both follow a large move, which sentiment must get no credit for.
  volume: {effect: volume, controls: [return, volatility], level: null, brief: true}
  volatility: {effect: volatility, controls: [return], level: null, brief: true}

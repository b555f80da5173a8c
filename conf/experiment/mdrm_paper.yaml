# @package _global_
# Qin and Yang's network alone, on their target and split.
defaults:
  - mdrm

name: mdrm_paper

data:
  window: paper
  val_share: 0.1
  gaps: false
model:
  on_prices: false
  own_norm: false
  projection: null
  hidden: 64
  pooling: mean
  text_dropout: 0.8
  audio_dropout: 0.5
  by_horizon: true
  members: 1
  weight_decay: 0
baselines:
  greetings: null
  tfidf: {on_prices: false}
tasks:
  volatility:
    gains: {network: null}
    caveats:
      - As published, the window holds day 0, which is already over when a call is held after the close.
      - >-
        Departures from the paper: sentences are read by a sentence encoder, the last eighth of the 80% is held out to
        stop training, and the widths, the mean pooling and the optimiser are our choices.

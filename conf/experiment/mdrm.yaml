# @package _global_
# A network reads an earnings call's words and voice, and forecasts the volatility that prices leave unexplained.
defaults:
  - /model@baselines.price: price
  - /model@baselines.constant: constant
  - /model@baselines.past: past
  - /model@baselines.firm_mean: firm_mean
  - /model@baselines.greetings: greetings
  - /model@baselines.tfidf: tfidf
  - /task@tasks.volatility: volatility
  - override /data: calls
  - override /model: mdrm

name: mdrm
objective: val/mse

baselines:
  # The served network again, with every option but these.
  text: {like: model, name: mdrm_text, modalities: [text]}
  audio: {like: model, name: mdrm_audio, modalities: [audio]}

tasks:
  volatility:
    # A primary model that `gains` does not name is compared with `price`. This says whether it contains that model.
    primary_nested: ${oc.select:model.on_prices,false}

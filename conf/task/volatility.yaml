_target_: tonecast.tasks.volatility.Volatility

gains:        # what is credited: a base, and the model that adds it
  words: [price, mdrm_text]
  voice: [price, mdrm_audio]
  both: [price, mdrm]
  network: [greetings, mdrm]  # what is left once the hour of the call is known
nested: ${oc.select:model.on_prices,true}  # whether each model holds its base
caveats: []   # sentences for the top of the report

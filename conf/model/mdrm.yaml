_target_: tonecast.models.mdrm.Mdrm
name: mdrm

modalities: [text, audio]
encoder: null        # a sentence encoder's Hugging Face name or folder; default: by data.language
language: ${data.language}
on_prices: true      # learn what the price-history model leaves over; false: the network forecasts alone
# The baseline's own, or a better price model would pass for a gain from the calls.
price_penalty: ${oc.select:baselines.price.penalty,0.5}
greetings: true      # with text and on_prices, use the hour that English greetings give away
own_norm: true       # measure a voice against its speaker's median in the call

projection: 16       # inputs are narrowed to this width, and go round the LSTMs too; null for neither
hidden: 16           # in each direction of each LSTM
pooling: attention   # or mean
text_dropout: 0.3
audio_dropout: 0.3
by_horizon: false    # a network for each horizon, in place of one for all
members: 3           # so many are trained from different seeds, and averaged

batch_size: 32
learning_rate: 0.001
weight_decay: 0.1
gradient_clip: 1.0
trainer: ${trainer}

_target_: tonecast.datamodules.calls.CallsDataModule

# With none given, the built-in sample is used.
calls: null        # a folder or archive of calls, or a table of them
prices: null       # ticker, date and adjusted close, from a year before the first call
adjusted: false    # true: moves in a bare close that match a split ratio are real
labels: null       # MAEC's published labels and splits, in place of our own

columns:           # a name, or a list where files differ
  entity: null
  time: null
  date: null
  clock: null
  timezone: null
  transcript: null
  audio: null
  measures: null
  close: null
  split: null

language: en       # picks the default encoder and aligner
aligner: null      # a wav2vec2 CTC model; default: facebook/wav2vec2-base-960h, for English
accelerator: ${trainer.accelerator}
exchange: XNYS     # gives trading days, and opening and closing times
timezone: null     # of times that carry none; default: the exchange's
epoch_timezone: null  # the zone whose clock times epoch values encode; required with a timezone other than UTC
date_order: null   # dmy, mdy or ymd, where the column does not settle it
decimal: null      # point or comma, likewise

horizons: [3, 7, 15, 30]
window: after      # days +1 to +T; paper: days 0 to +T

val_share: 0.15    # of the calls; the splits follow each other in time
test_share: 0.2
val_from: null     # dates, in place of the shares
test_from: null
gaps: true         # drop the labels whose window reaches into the next split
shuffle: false     # give each call another's words and voice, to see that the gain vanishes

root: null         # set by public data sets
seed: ${seed}

_target_: tonecast.datamodules.news.NewsDataModule

# Each is a file, a folder, a glob or a list of them. With none given, the built-in sample is used.
labelled: null     # texts and labels
test: null         # your own test set
news: null         # ticker, time and text
prices: null       # ticker, date and adjusted close; the open and the volume too, if you have them
sources: null      # further news by kind, each a variable of the VAR: {social:tweets.csv,forums:posts/}
market: null       # the closes of an index, whose return is then a control in the VAR

columns:           # a name, or a list where files differ
  text: null
  label: null
  entity: null
  about: null      # the company's name, as texts spell it
  time: null
  date: null
  clock: null      # clock times, beside a column of dates
  timezone: null   # a column that names each row's time zone
  source: null     # a column that says which kind of source each story is from
  close: null
  open: null
  volume: null
  split: null
label_names: null  # {0:negative,1:neutral,2:positive}, or a list from the lowest code to the highest

by_entity: true    # learn what is good for whom, where the companies of one text have different labels
neutral: true      # false leaves out the labelled texts that are neutral
language: en       # picks the default encoder
exchange: XNYS     # gives trading days and closing times
timezone: null     # of times that carry none; default: the exchange's
epoch_timezone: null  # the zone whose clock times epoch values encode; required with a timezone other than UTC
adjusted: false    # true: closes are adjusted, so a move that matches a split ratio is real
date_order: null   # dmy, mdy or ymd, where the column does not settle it
decimal: null      # point or comma, likewise

val_share: 0.1
test_share: 0.1
val_from: null     # dates that replace the random split
test_from: null

root: null         # set by public data sets, whose missing files are fetched into it
seed: ${seed}

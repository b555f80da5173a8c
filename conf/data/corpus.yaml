_target_: tonecast.datamodules.corpus.CorpusDataModule

corpus: null     # plain text or tables: a file, a folder, a glob or a list. With none, the built-in sample
until: null      # the last day whose text may be read
held_out: 500    # documents for validation, and as many for the test; a tenth of the corpus at most
columns:
  text: null     # default: every column with a usual name, such as a title and a summary
  time: null
  date: null
  clock: null
  timezone: null
language: en     # for finding sentences
timezone: UTC    # of times that carry none, and of data.until
epoch_timezone: null  # the zone whose clock times epoch values encode; required with a timezone other than UTC
date_order: null
root: null
seed: ${seed}

_target_: tonecast.datamodules.ratings.Ratings

# Each is a file, a folder, a glob or a list of them. With none given, the built-in sample is used.
ratings: null             # firm, date, grade and ratios
documents: null           # a table of firm, date and text, or EDGAR's 10-K and 8-K files
failures: null            # firm and date, in place of the ratings

columns:                  # a name, or a list where files differ
  entity: null
  date: null
  grade: null
  industry: null
  text: null
  kind: null
exclude: []               # columns of numbers that must not be predictors
language: en              # picks the stop words and the encoder
date_order: null          # dmy, mdy or ymd, where the column does not settle it
decimal: null             # point or comma, likewise

target: investment        # investment grade or not; letter: AAA to D; failure
horizon_months: 12        # within which a failure counts
observed_until: null      # the date up to which data.failures is whole; default: its last

items: []                 # narrow each 10-K file, as in [1,1A,7]
kinds: []                 # give each row its latest document of each, as in [8-K,10-K]; default: of any kind
max_age_days: 550
only_new: false           # keep only the sentences that the firm's previous report of that kind lacks
learn_without_text: true  # rows with no document help to fit the ratios, and are never tested

scheme: firm              # folds that share no firm; time: each tests what follows its training rows
outer_folds: 5
val_share: 0              # firms that no fold tests on, as a sweep needs

root: null                # set by public data sets
seed: ${seed}

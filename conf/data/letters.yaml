_target_: tonecast.datamodules.letters.LettersDataModule

# Each is a file, a folder, a glob or a list of them. With none given, the built-in sample is used.
labelled: null     # texts and labels
test: null         # your own test set, in place of the outer folds
letters: null      # a table of letters, a table that lists their files, or TXT, PDF and HTML files
series: null       # activity, investment or the like, to test the index against

columns:           # a name, or a list where files differ
  text: null
  label: null
  split: null
  entity: null
  year: null
  date: null
  industry: null
  role: null
  weight: null     # such as market value; default: equal weights, unless a column is called weight
  file: null
  value: null      # of data.series; default: every column of numbers
label_names: null  # {0:negative,1:neutral,2:positive}, or a list from the lowest code to the highest

language: en       # picks the stop words and the rules for sentences
role: null         # keep only letters by a chair, a ceo, or whoever's role has this word
year: null         # of letters that have none
frequency: year    # or quarter, or month
date_order: null   # dmy, mdy or ymd, where the column does not settle it
decimal: null      # point or comma, likewise

outer_folds: 5     # 1 gives a single split, with test_share
val_share: 0       # rows that no fold tests on, as a sweep needs
test_share: 0.2

root: null         # set by public data sets
seed: ${seed}

_target_: tonecast.datamodules.articles.Articles

# Each is a file, a folder, a glob or a list of them. With neither given, the built-in sample is used.
news: null         # outlet, date and text
series: null       # activity, investment or the like, to test the index against

columns:           # a name, or a list where files differ
  text: null       # every one of them is searched; default: all with a usual name, such as title and body
  outlet: null
  date: null
  year: null
  month: null
  value: null      # of data.series; default: every column of numbers

language: en       # picks the preset
preset: null       # baker_bloom_davis (en) or cerda_silva_valente (es)
terms: null        # your own groups: {trade:[tariff*,trade war],doubt:[uncertain*]}
frequency: month   # or quarter, or year
date_order: null   # dmy, mdy or ymd, where the column does not settle it
decimal: null      # point or comma, likewise

# The titles and summaries of CMIN-US, 2018 to 2021, to pre-train on.
defaults:
  - corpus

root: ${data_root}
corpus: ${data_root}/news/cmin-us/news

# MAEC (Li, Yang, Smyth and Dong): 2,165 US calls of 2015 and 2016, with labels built from prices.
defaults:
  - calls

root: ${data_root}
calls: ${data_root}/calls/maec_2015_2016.tar.xz
prices: ${data_root}/calls/prices.parquet

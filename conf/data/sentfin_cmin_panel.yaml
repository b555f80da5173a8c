# Train on SEntFiN, then score CMIN-US: Yahoo Finance news and prices of 64 tickers, 2018 to 2021.
defaults:
  - sentfin_cmin

news: ${data_root}/news/cmin-us-panel/news
prices: ${data_root}/news/cmin-us-panel/price

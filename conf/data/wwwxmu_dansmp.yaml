# The nearest public data to the BVANet paper's: labelled bodies from its source, and news of four Shanghai shares.
defaults:
  - news
root: ${data_root}
labelled: ${data_root}/news/wwwxmu/test_data.csv
news: ${data_root}/news/dansmp/news_*.xlsx
prices: ${data_root}/news/dansmp/price
columns:
  text: 正文
language: zh
exchange: XSHG
# Chinese news sites publish in local time.
timezone: Asia/Shanghai

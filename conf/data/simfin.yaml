# SimFin's annual statements of US firms. They are restated, and the prices are of survivors only.
defaults:
  - filings

root: ${data_root}
filings: ${data_root}/filings/simfin_annual.parquet
prices: ${data_root}/filings/monthly_prices.parquet
size_deciles: ${data_root}/filings/Portfolios_Formed_on_ME.csv
test_from: 2015
test_to: 2019

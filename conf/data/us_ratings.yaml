# Agencies' ratings of US firms with 16 ratios, from a Kaggle set by kirtandelwadia, and texts of some of those firms.
defaults:
  - ratings

root: ${data_root}
ratings: ${data_root}/ratings/corporateCreditRatingWithFinancialRatios.csv
documents: ${data_root}/ratings/documents.parquet

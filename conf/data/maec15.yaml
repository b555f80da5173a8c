# MAEC's calls of 2015 with the published labels and splits, which have no gaps. For comparison with the literature.
defaults:
  - maec

labels: ${data_root}/calls/labels/MAEC15_earnings.csv
gaps: false

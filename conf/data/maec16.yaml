# MAEC's calls of 2016 with the published labels and splits, which have no gaps. For comparison with the literature.
defaults:
  - maec

labels: ${data_root}/calls/labels/MAEC16_earnings.csv
gaps: false

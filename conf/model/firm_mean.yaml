defaults:
  - price

name: firm_mean
penalty: null
given: firm_mean

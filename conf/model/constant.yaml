defaults:
  - price

name: constant
penalty: null

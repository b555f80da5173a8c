defaults:
  - price

name: past
penalty: null
given: past

defaults:
  - boosting

name: forest
kind: forest
trees: 200
leaves: 96
leaf_rows: 10
row_share: 0.63
column_share: 0.3

# @package _global_
# Chen, Cho, Dou and Lev's study: the items alone, on rolling fiscal years.
defaults:
  - earnings
  - /model@baselines.forest_clustered: forest
  - /model@baselines.forest_level: forest
  - /model@baselines.forest_change: forest

name: earnings_paper

data:
  scheme: rolling
  short_histories: false
model:
  predictors: [items]
  trees: [100, 200, 400]
  leaves: [6, 24]
baselines:
  forest: {predictors: [items], leaf_rows: [5, 20]}
  op_forest: {leaf_rows: [5, 20]}
  dupont_forest: {leaf_rows: [5, 20]}
  op_boosting: {trees: "${oc.select:model.trees,400}", leaves: "${oc.select:model.leaves,24}"}
  dupont_boosting: {trees: "${oc.select:model.trees,400}", leaves: "${oc.select:model.leaves,24}"}
  forest_clustered: {name: forest_clustered, predictors: [items], cluster_at: 0.8}
  forest_level: {name: forest_level, predictors: [items], target: level}
  forest_change: {name: forest_change, predictors: [items], target: change}
tasks:
  direction:
    caveats:
      - >-
        Departures from the paper: items are chosen on training years alone, the grid and LightGBM are our choices, the
        benchmarks' ratios are reconstructed, and the bootstrap draws firms.

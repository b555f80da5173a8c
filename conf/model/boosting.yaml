_target_: tonecast.models.trees.TreeEnsemble
name: boosting

kind: boosting
predictors: [items, history]  # and ou_penman, dupont, drift
target: direction             # unadjusted: with no drift; level or change: a regression
cluster_at: null              # keep one predictor from each cluster with this rank correlation

# A list in any of these three is a grid, chosen on validation rows.
trees: 400
leaves: 24
leaf_rows: 20

learning_rate: 0.015
row_share: 0.7
column_share: 0.5             # for each tree. Much less, and a few telling items are lost among thousands
threads: 0                    # 0: every core
device: cpu                   # gpu or cuda, with LightGBM built for it

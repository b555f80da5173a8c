# @package _global_
# Trees read every item of a filing, and call the direction of next year's earnings.
defaults:
  - /model@baselines.forest: forest
  - /model@baselines.drift: logit
  - /model@baselines.analysts: analysts
  - /model@baselines.op_logit: logit
  - /model@baselines.op_forest: forest
  - /model@baselines.op_boosting: boosting
  - /model@baselines.dupont_logit: logit
  - /model@baselines.dupont_forest: forest
  - /model@baselines.dupont_boosting: boosting
  # The report leads with the last.
  - /task@tasks.importance: importance
  - /task@tasks.hedge: hedge
  - /task@tasks.direction: direction
  - override /data: filings
  - override /model: boosting

name: earnings
objective: val/auc

baselines:
  drift: {name: drift, predictors: [drift]}
  op_logit: {name: op_logit, predictors: [ou_penman], stepwise_at: 0.1}
  op_forest: {name: op_forest, predictors: [ou_penman]}
  op_boosting: {name: op_boosting, predictors: [ou_penman]}
  dupont_logit: {name: dupont_logit, predictors: [dupont]}
  dupont_forest: {name: dupont_forest, predictors: [dupont]}
  dupont_boosting: {name: dupont_boosting, predictors: [dupont]}
  # The served model again, with every option but these.
  clustered: {like: model, name: "${model.name}_clustered", cluster_at: 0.8}
  unadjusted: {like: model, name: unadjusted, target: unadjusted}
  level: {like: model, name: level, target: level}
  change: {like: model, name: change, target: change}

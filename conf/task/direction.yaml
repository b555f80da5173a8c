_target_: tonecast.tasks.direction.Direction

# The models that the served one must beat.
benchmarks: [drift, analysts, op_logit, op_forest, op_boosting, dupont_logit, dupont_forest, dupont_boosting]
confident: 0.6
draws: 10000  # resamples of firms
caveats: []   # sentences for the top of the report

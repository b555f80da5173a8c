_target_: tonecast.tasks.published.Published
metrics: {}  # for each of this run's tables, the metrics that the paper prints
printed: {}  # and their values, by model
data: ""     # what the paper's figures were measured on
caveats: []  # sentences for the top of the report

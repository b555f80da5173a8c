_target_: tonecast.tasks.importance.Importance

also: [forest]  # beside the served model. A model called NAME_clustered gives NAME's importance after clustering
repeats: 3      # shuffles of each predictor

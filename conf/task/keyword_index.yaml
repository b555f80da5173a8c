_target_: tonecast.tasks.keyword_index.KeywordIndex

base_from: null  # as 1985 or 1985-01; default: the first period
base_to: null    # default: the last period, or with data.series the last before the forecasts begin
before_forecasts: ${oc.select:tasks.var.first_window,null}

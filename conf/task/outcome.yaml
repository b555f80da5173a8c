_target_: tonecast.tasks.outcome.Outcome

name: index    # what the index is called in the VAR
group: null    # an industry; default: the market
column: score  # or probability
change: auto   # of the series: log, difference or none; auto takes the log change of a positive series

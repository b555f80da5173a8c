_target_: tonecast.tasks.sentiment.SentimentSeries

aggregate: sum      # or mean
frequency: day      # or week, or month
timing: next_close  # paper: news from after a close counts for the day that has closed, which looks ahead
half_life: null     # in periods: old news fades, in place of counting for its own period alone
quiet_days: zero    # or carry: a period with no news keeps the last value
swings: 3           # for each ticker, the periods whose stories are quoted

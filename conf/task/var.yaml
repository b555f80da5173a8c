_target_: tonecast.tasks.var.VarAnalysis
table: sentiment_daily  # any earlier task's table with entity, date and the columns below
cause: sentiment
by_source: true         # with several sources of news, each is a variable and gets a test
effect: return
controls: null          # further variables, as in [market_return,volume]; default: the market's return, if given
level: close            # the column whose log change is the effect, or null
max_lag: 6
criterion: hq           # aic, sc or hq
alpha: 0.05
first_window: 120       # periods before the first walk-forward forecast
last: null              # forecast only the last so many periods
rivals: []              # svr, lstm or both, beside the VAR
rivals_read: changes    # or levels: they forecast the close from closes
horizon: 10             # of impulse responses and the variance decomposition
brief: false            # only the verdict, in tables named after the effect

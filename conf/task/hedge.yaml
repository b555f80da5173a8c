_target_: tonecast.tasks.hedge.Hedge

thresholds: [0.5, 0.6]
trading_cost: 0.0025   # of each purchase and each sale
borrowing_cost: 0.005  # of a short, for the year
extreme: 3             # a twelve-month return from which a holding is named, and left out of a second result
draws: 10000           # random portfolios

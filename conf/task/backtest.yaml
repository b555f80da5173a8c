_target_: tonecast.tasks.backtest.Backtest
cost: 0.001  # of each purchase and each sale

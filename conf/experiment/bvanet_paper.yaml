# @package _global_
# Zhang et al.'s classifier, split, timing and two tables.
defaults:
  - bvanet
  - /model@baselines.feed_forward: feed_forward
  - /model@baselines.cnn: cnn
  - /model@baselines.lstm: lstm
  - /task@tasks.published: published

name: bvanet_paper
data:
  by_entity: false
  neutral: false
  val_share: 0
  test_share: 0.3
model:
  # Its first six layers have the paper's shape. A run of experiment=pretrain has it too.
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  layers: 6
  output: sigmoid
  batch_size: 1
  learning_rate: 1e-6
  weight_decay: 0
  warmup: null
  dropout: 0.4
trainer:
  max_epochs: 100
  max_steps: 3000
tasks:
  sentiment: {timing: paper}
  volume: null
  volatility: null
  backtest: null
  var: {last: 16, rivals: [svr, lstm], rivals_read: levels}
  published:
    metrics:
      classification: [accuracy, precision, recall, f1]
      forecast_accuracy: [mse, rmse, mae, mape, smape]
    printed:
      classification:
        svm: [0.5882, 0.5920, 0.9674, 0.7357]
        feed_forward: [0.5902, 0.5896, 0.9896, 0.7450]
        cnn: [0.7535, 0.8145, 0.7558, 0.7824]
        lstm: [0.8244, 0.8108, 0.8936, 0.8510]
        bert: [0.9508, 0.9513, 0.9521, 0.9517]
      forecast_accuracy:
        svr: [5.0513, 2.2475, 1.9616, 2.12, 2.13]
        lstm: [4.4283, 2.1043, 1.7527, 1.93, 1.92]
        var: [1.0173, 1.0086, 0.8294, 0.90, 0.90]
    data: >-
      The paper classifies 17,149 Chinese news bodies, and forecasts 16 closes of Shanxi Fenjiu in 2021. Of the forecast
      errors, only MAPE and SMAPE are free of a share's price.
    caveats:
      - >-
        As published, SVR and the LSTM forecast a price from prices, and so trail any forecast that starts from the last
        close. The random walk is the fair benchmark, and 16 days say little against it.
      - >-
        At the paper's rate, the encoder needs far more steps than a laptop can take: the paper has 12,000 in one epoch.
        If it does no better than the majority class, raise trainer.max_steps or model.learning_rate.
      - >-
        Departures from the paper: the encoder is a published one, training stops at trainer.max_steps, a tenth of the
        training texts pick the weights, repeats stay on one side, and the baselines' settings are our choices.

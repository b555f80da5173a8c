defaults:
  - _self_
  - plain
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

run: null          # a run folder
input: null        # a table, a folder of tables or a glob; or calls, filings or reports, as in training
prices: null       # for a model of calls, as data.prices
paragraphs: false  # read text files as documents, a row a paragraph, as PDF and HTML always are
output: null       # .csv, .tsv or .parquet
trust: false       # open a model whose class is not Tonecast's, and so run its code
columns:           # where the usual names do not settle it
  text: null
  entity: null
  about: null
  time: null
  date: null
  transcript: null
  audio: null
  measures: null
  close: null
  year: null
  period_end: null
  filed: null
  assets: null
  eps: null
trainer:           # as in training
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: null  # auto, fp32 or bf16; default: the run's

hydra:
  aliases:
    accelerator: trainer.accelerator
    devices: trainer.devices
    precision: trainer.precision
  help:
    template: |
      Score a table with a finished run.

        python predict.py run=RUN input=news.csv output=scored.csv
        python predict.py run=RUN input=calls/ prices=prices.csv output=forecasts.csv

      Set any of these with KEY=VALUE:

      $CONFIG

defaults:
  - _self_
  - plain
  - trainer: default
  - logger: csv
  - data: null
  - model: null
  - experiment: null
  - baseline: null
  - sweep: null
  - optional hydra/cluster@hydra.launcher: ${hydra/launcher}
  - override hydra/sweeper: tonecast
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: null                    # set by the experiment
seed: 0
run_dir: null                 # default: under runs/, named by the settings, the inputs and the code
fresh: false                  # start again, even if the run is finished
prepare: false                # fetch and check the encoder and the data, and stop
from_run: null                # reuse this run's fitted model
trust: false                  # let from_run open a model whose class is not Tonecast's, and so run its code
data_root: ~/.cache/tonecast  # where public data sets lie
objective: null               # the validation metric that a sweep chooses by; set by the experiment
trial: false                  # leave out what the objective does not need, as a sweep does
baselines: {}
tasks: {}

hydra:
  help:
    template: |
      Does this text predict that outcome?

        python train.py experiment=bvanet                      the built-in sample
        python train.py experiment=bvanet data=sentfin_cmin    a public data set
        python train.py experiment=bvanet data.labelled=labels.csv data.news=news.csv data.prices=prices/
        python train.py -m sweep=bvanet data=sentfin           a search for better settings

      Choose from these with GROUP=NAME:

      $APP_CONFIG_GROUPS
      Set any of these with KEY=VALUE (name an experiment to see its options too):

      $CONFIG

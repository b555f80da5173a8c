# A search that W&B runs:  wandb sweep scripts/wandb_sweep.yaml,  then  wandb agent SWEEP_ID  on each machine.
program: train.py
method: bayes
run_cap: 20
# A trial logs its `objective` option under this name: val/log_loss, on rows that no fold tests.
metric: {name: objective, goal: minimize}
parameters:
  model.learning_rate: {distribution: log_uniform_values, min: 1.0e-5, max: 3.0e-4}
  model.batch_size: {values: [16, 32, 64]}
  model.dropout: {distribution: uniform, min: 0.0, max: 0.3}
  trainer.max_epochs: {values: [2, 3, 4, 5, 6]}
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - experiment=bvanet
  - data=sentfin  # or data.labelled=FILE
  - logger=wandb
  - trial=true
  - ${args_no_hyphens}

# Any other option of Lightning's Trainer is one override away, as in +trainer.val_check_interval=0.5
accelerator: auto         # auto (a CUDA GPU if there is one), cpu, cuda or mps
devices: 1                # on each node: a count, auto (every GPU) or a list of GPUs such as [0,2]
num_nodes: 1
precision: auto           # auto, fp32 or bf16
max_epochs: null          # default: 3, and up to 20 where that would be under 100 steps
max_steps: -1
patience: 3               # validations with no gain before training stops
checkpoint_seconds: null  # between checkpoints; default: 15 or more, so that writing takes 2% of the time

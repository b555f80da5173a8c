_target_: tonecast.tasks.pretraining.MaskedLoss

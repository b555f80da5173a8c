_target_: tonecast.tracking.tensorboard.TensorBoard

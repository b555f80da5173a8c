"""Copies of a run's curves and results for W&B and TensorBoard. The run folder is the record."""

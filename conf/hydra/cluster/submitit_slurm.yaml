# Laid over Hydra's own config for hydra/launcher=submitit_slurm. Each job asks for what the trainer's options say.
submitit_folder: ${hydra.sweep.dir}/slurm/%j
name: ${name}
nodes: ${trainer.num_nodes}
tasks_per_node: 1  # that task starts a rank for each device
gpus_per_node: ${slurm_gpus:${trainer.accelerator},${trainer.devices},${.partition}}
cpus_per_task: ${slurm_cpus:${trainer.devices},${.partition}}
timeout_min: 240
# At the time limit the job is requeued, and goes on from its checkpoint.
max_num_timeout: 20
stderr_to_stdout: true
additional_parameters:
  requeue: true

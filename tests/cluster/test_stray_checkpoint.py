import pytorch_lightning as pl
import torch

from tonecast.features.lightning import fit


class LinearModule(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def training_step(self, batch):
        return self.layer(batch).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())


def test_hpc_checkpoint_in_the_working_directory_is_ignored_under_slurm(tmp_path, monkeypatch):
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("Another job's checkpoint")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_NTASKS", "1")
    monkeypatch.setenv("SLURM_JOB_NAME", "job")
    assert fit(LinearModule(), torch.ones(2, 1, 1), max_epochs=1, accelerator="cpu") == 2

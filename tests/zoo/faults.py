"""A callback that does to its own process what users and machines do to runs."""

import os
import resource
import signal

from stable_baselines3.common.callbacks import BaseCallback

from sb3_lander.dqn import checkpoints


class Fault(BaseCallback):
    """Lets a checkpoint be written at step 200, and strikes at step 400. A resumed run is left alone."""

    def __init__(self, what, saving=False):
        super().__init__()
        self.what, self.saving = what, saving

    def _on_training_start(self):
        self.armed = self.num_timesteps == 0

    def _on_step(self):
        if self.armed and (self.num_timesteps == 200 or (self.num_timesteps == 400 and self.saving)):
            self.model.checkpoints._due = 0
        if self.armed and self.num_timesteps == 400:
            self.strike_while_saving() if self.saving else self.strike()
        return True

    def strike(self):
        os.kill(os.getpid(), getattr(signal, self.what))

    def strike_while_saving(self):
        if self.what == "full_disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))  # Room for the buffer, but not the model.
            return
        save_model, fsync = checkpoints.save_model, os.fsync

        def cut_short(descriptor):
            os.fsync = fsync
            if self.what == "SIGKILL":
                os.ftruncate(descriptor, 100)
            self.strike()

        def save_with_fault(*arguments):
            checkpoints.save_model, os.fsync = save_model, cut_short
            save_model(*arguments)

        checkpoints.save_model = save_with_fault

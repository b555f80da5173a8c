"""train.py or predict.py in a real process, forked from one that has imported the libraries.

That spares each command some eight seconds. Tonecast's own work is imported afresh, but whatever a library reads from
the environment on import stays as the tests had it.
"""

import atexit
import multiprocessing
import os
import runpy
import sys

LIBRARIES = ["tonecast.collector", "pandas", "hydra", "exchange_calendars", "sklearn.svm", "statsmodels.tsa.api",
             "matplotlib.figure", "optuna", "pytorch_lightning", "transformers.models.bert.modeling_bert"]  # fmt: skip


def _run(words, cwd, env, outputs):
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path += filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv[:] = words
    try:
        runpy.run_path(words[0], run_name="__main__")
    finally:
        atexit._run_exitfuncs()


class Forked:
    """What the tests use of a Popen."""

    def __init__(self, words, cwd, env, stdout, stderr):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(LIBRARIES)
        self._process = context.Process(target=_run, args=(words, cwd, env, [stdout.name, stderr.name]))
        self._process.start()
        self.args, self.pid = words, self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        assert self.poll() is not None, "it never ended"
        return self.poll()

"""Imported early by the commands, their ranks and their trials. Never by the Python API, whose process is the user's.

The libraries make millions of objects that never die, which the garbage collector would go over again and again.
"""

import gc

gc.set_threshold(100_000)

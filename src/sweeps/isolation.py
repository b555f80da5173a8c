"""A trial in a process of its own, so that its crash, or its running out of memory, ends nothing else."""

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any

from ..errors import InputError
from ..runs.components import component_modules
from ..signals import Stopped, end_with_parent, handling, stop


def isolated[Result](work: Callable[[Mapping[str, Any]], Result], config: Mapping[str, Any]) -> Result:
    """The result, or an InputError that says why there is none."""
    # The server imports the libraries once and forks for each trial, which saves every trial several seconds.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tonecast.collector", "tonecast.runs.runner", *component_modules(config)])
    # Its helpers inherit this, and so survive the warnings that SLURM sends to every process of a job.
    with handling(SIGUSR1=signal.SIG_IGN, SIGUSR2=signal.SIG_IGN):
        forkserver.ensure_running()
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_child, args=(work, config, dict(os.environ), sender))
    # submitit would ignore SIGTERM, and then report a job that is being requeued as failed.
    with handling(SIGTERM=stop), receiver:
        with sender:
            process.start()
        try:
            outcome = receiver.recv()
        except EOFError:
            process.join()
            outcome = InputError(_cause(process.exitcode or 0))
        except BaseException:
            # It has a last checkpoint to write.
            with handling(SIGTERM=signal.SIG_IGN), suppress(EOFError):
                process.terminate()
                receiver.recv()
            raise
    process.join()
    if outcome is Stopped:
        raise Stopped
    if isinstance(outcome, InputError):
        raise outcome
    result: Result = outcome
    return result


def _cause(code: int) -> str:
    if code >= 0:
        return f"The process ended with exit code {code}."
    hint = ", as happens when memory runs out" if code == -signal.SIGKILL else ""
    return f"The process was killed by {signal.Signals(-code).name}{hint}."


def _child(work: Callable[[Any], Any], config: Any, environment: dict[str, str], sender: Connection) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    end_with_parent(parent.sentinel)
    os.environ.update(environment)
    try:
        # The parent answers the other signals, and passes a stop on as SIGTERM.
        with handling(SIGTERM=stop, SIGINT=signal.SIG_IGN, SIGUSR1=signal.SIG_IGN, SIGUSR2=signal.SIG_IGN):
            sender.send(work(config))
    except Stopped:
        sender.send(Stopped)
    except InputError as error:
        sender.send(InputError(str(error)))
    except Exception as error:
        traceback.print_exc()
        sender.send(InputError(f"{type(error).__name__}: {error}"))

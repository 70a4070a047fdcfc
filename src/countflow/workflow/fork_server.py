"""A process that imports the libraries once, and forks itself for each job that runs on this machine.

On small data a job's time is mostly its imports. Each job is still a process of its own that runs its rule's
script. multiprocessing's fork server will not do: each of its children imports the launcher again.
"""

import gc
import multiprocessing
import os
import runpy
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

# What the jobs import, in the order in which they need it.
PRELOADED = (
    "countflow.workflow.job",
    "snakemake.logging",
    "snakemake.iocontainers",
    "countflow.workflow.loading",
    "countflow.inputs.counts",
    "formulaic",
    "countflow.outputs.tables",
    "scipy.special",
    "countflow.workflow.numba_ready",
    "countflow.analysis.results",
    "countflow.analysis.methods.robust_ql",
    "countflow.enrichment.value_tests",
    "countflow.report.page",
    "matplotlib.backends.backend_pdf",
    "scipy.stats",
    "countflow.figures.publication",
)
# A fork keeps only the calling thread, so the server must have no other.
ONE_THREAD = {
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


class ForkServer:
    """Starts the server, which imports `modules` in order whenever no job is waiting for it."""

    def __init__(self, modules: Iterable[str] = PRELOADED) -> None:
        self._requests, theirs = socket.socketpair()
        with theirs:
            # -P keeps the working directory off the search path, as it is for a script.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno()), *modules],
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
            )

    def run(self, script: str, environment: Mapping[str, str]) -> int:
        """The script's exit code, or minus the signal that ended it. Any thread may call this."""
        ours, theirs = multiprocessing.Pipe()
        with ours, suppress(ConnectionError, EOFError):
            with theirs:
                socket.send_fds(self._requests, [b"."], [theirs.fileno()])
            ours.send((script, environment))
            return int(ours.recv())
        return self._process.wait()  # the server itself was killed

    def close(self) -> None:
        self._requests.close()
        self._process.kill()
        self._process.wait()


def _run_job(script: str, environment: Mapping[str, str]) -> None:
    signal.signal(signal.SIGINT, lambda number, _: sys.exit(128 + number))  # tidies up, without a traceback
    os.environ.update(environment)
    runpy.run_path(script, run_name="__main__")


def _serve(requests: socket.socket, modules: list[str]) -> None:
    """Until the launcher is gone. Each request brings a connection, for the script and then its exit code."""
    running: dict[Any, tuple[Any, Connection]] = {}
    while True:
        ready = wait([requests, *running], timeout=0 if modules else None)
        if not ready:
            with suppress(Exception):  # the job that needs the module will say what is wrong
                import_module(modules.pop(0))
        for ended in running.keys() & ready:
            job, caller = running.pop(ended)
            job.join()
            with caller:
                caller.send(job.exitcode)
        if requests in ready:
            _, descriptors, _, _ = socket.recv_fds(requests, 1, 1)
            if not descriptors:
                return
            caller = Connection(descriptors[0])
            job = multiprocessing.get_context("fork").Process(target=_run_job, args=caller.recv())
            gc.freeze()  # or a collection in the job would copy every page that it shares with the server
            job.start()
            running[job.sentinel] = job, caller


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the jobs, and their ends must be reported
    sys.path.append(str(Path(__file__).parents[2]))  # in a clone the package need not be installed
    with suppress(ConnectionError, EOFError):  # the launcher was killed
        _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])

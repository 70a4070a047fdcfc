"""The frame around every rule's script: its log, its threads, and how it fails.

Only scripts import this module, and before any library, because importing it sets up the interpreter.
"""

import os
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from countflow.errors import InputError
from countflow.files import write_json
from countflow.interpreter import collect_garbage_seldom
from countflow.workflow.outdir import Outdir

STDOUT, STDERR = 1, 2

collect_garbage_seldom()
# Sums in BLAS vary with its threads, and `using_threads` cannot reach a BLAS that is loaded after it.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


@contextmanager
def running(job: Any) -> Iterator[None]:
    """Run the body as the Snakemake job `job`. Only a short message about a failure reaches the terminal."""
    terminal = os.dup(STDERR)
    try:
        with ExitStack() as stack:
            log = stack.enter_context(Path(job.log[0]).open("w"))
            for stream in (STDOUT, STDERR):
                os.dup2(log.fileno(), stream)
            Outdir(Path(job.config["outdir"])).lock_for_job()
            if job.threads > 1:
                from countflow.threads import using_threads

                stack.enter_context(using_threads(job.threads))
            yield
    except Exception as error:
        message = f"Error: {_explained(error, job)}\n"
        with suppress(OSError):  # the disk may be full
            sys.stderr.write(message if isinstance(error, InputError) else traceback.format_exc())
        os.write(terminal, message.encode())
        sys.exit(1)


def _explained(error: Exception, job: Any) -> str:
    step = " ".join([job.rule, *job.wildcards])
    if isinstance(error, InputError):
        analysis = job.wildcards.get("analysis")
        return f"analysis '{analysis}': {error}" if analysis else str(error)
    if isinstance(error, OSError):
        return f"step '{step}': {error}. Mend that and run the same command again; finished steps are kept."
    if isinstance(error, MemoryError):
        return f"step '{step}' ran out of memory. Give it more and run the same command again."
    return f"step '{step}' failed with {error!r}. That is a fault in countflow; {job.log[0]} has the details."


@contextmanager
def publishing(job: Any, paths: Collection[Path]) -> Iterator[None]:
    """Around the writing of outputs whose names depend on the data. The job's `listing` stands for them."""
    listing = Path(job.output.listing)
    Outdir(Path(job.config["outdir"])).claim(paths, "+".join([listing.stem, *job.wildcards]))
    yield
    write_json(listing, {"files": [str(path) for path in paths]})

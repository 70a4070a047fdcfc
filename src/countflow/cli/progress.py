"""One line of progress in place of Snakemake's page for each job."""

import logging
import shutil
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

# A failed job has said what went wrong itself. Snakemake's messages about it add only its command line.
_ECHOES = ("CalledProcessError", "Exiting because a job", "At least one job did not")
_CLEAR_LINE = "\r\x1b[K"


class Progress(logging.Handler):
    """On a terminal the line is rewritten in place; elsewhere each finished step gets its own."""

    def __init__(self, *, jobs_are_remote: bool) -> None:
        super().__init__()
        self.jobs_are_remote = jobs_are_remote
        self.live = sys.stderr.isatty()
        self.running: dict[int, str] = {}
        self.done, self.total = 0, 0
        self.outdir: Path | None = None
        self.started = False

    def emit(self, record: Any) -> None:
        self.outdir = getattr(record, "countflow_outdir", self.outdir)
        event, message = getattr(record, "event", None), record.getMessage()
        if event == LogEvent.WORKFLOW_STARTED:
            self.started = True
        elif event == LogEvent.RUN_INFO:
            self.total = record.stats["total"]
        elif event == LogEvent.JOB_INFO:
            self.running[record.jobid] = f"{record.rule_name} {'/'.join(record.wildcards.values())}".strip()
        elif event == LogEvent.JOB_FINISHED:
            self.done += 1
            step = self.running.pop(record.job_id, "")
            if not self.live:
                self.say(f"[{self.done}/{self.total}] {step}")
        elif event == LogEvent.JOB_ERROR:
            self._failed(record)
        elif "died with <Signals.SIGKILL" in message:
            self.say("Error: a step was killed, most likely for lack of memory. Fewer `--cores` need less.")
        elif record.levelno >= logging.WARNING and not any(echo in message for echo in _ECHOES):
            self.say(message.strip())
        elif message.startswith("Terminating processes on user request"):
            self.say("Interrupted. The same command completes the run; finished steps are kept.")
        elif message.startswith("Creating conda environment"):
            self.say(message)
        if self.live and self.running:
            line = f"[{self.done}/{self.total}] {', '.join(self.running.values())}"
            # The cursor goes back, so that a job's own message starts at the margin.
            sys.stderr.write(f"{_CLEAR_LINE}{line[: shutil.get_terminal_size().columns - 1]}\r")

    def _failed(self, record: Any) -> None:
        step = self.running.pop(record.jobid, record.rule_name)
        logs = [Path(log) for log in record.log if Path(log).is_file()]
        if self.jobs_are_remote and logs:
            self.say(logs[0].read_text(encoding="utf-8", errors="replace").strip())
        self.say(" ".join([f"Stopped at: {step}.", *([record.rule_msg] if record.rule_msg else [])]))

    def say(self, text: str) -> None:
        print(f"{_CLEAR_LINE if self.live else ''}{text}", file=sys.stderr, flush=True)

# Finds the package, validates the config with the sample sheet, and guards the output folder.
import sys
from pathlib import Path

NEEDED_VERSION = "0.1.0"

# In a clone the package need not be installed. The rules' scripts inherit this search path.
CLONE_SOURCE = Path(str(workflow.current_basedir)).parents[1] / "src"
if CLONE_SOURCE.is_dir() and str(CLONE_SOURCE) not in sys.path:
    sys.path.append(str(CLONE_SOURCE))
try:
    from countflow.layout import VERSION
except ImportError:
    VERSION = "none"
if VERSION != NEEDED_VERSION:
    sys.exit(f"Error: this workflow needs countflow {NEEDED_VERSION} beside Snakemake, and found {VERSION}.")

from countflow.checks.budget import share_of_budget
from countflow.enrichment.lengths import needs_lengths
from countflow.workflow import launch, mends
from countflow.workflow.fingerprints import files_digest, software_digest
from countflow.workflow.plan import declarable
from countflow.workflow.requests import memory, minutes, threads_for

PLAN = launch.plan_or_exit(config, workflow)
config = PLAN.config


onstart:
    launch.begin(PLAN, workflow)


onerror:
    launch.end()


onsuccess:
    launch.end()
    launch.announce(PLAN, workflow)


wildcard_constraints:
    analysis=launch.NAME,
    contrast=launch.NAME,

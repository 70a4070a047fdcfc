"""Importing this does what numba does before it loads its first kernel, so that forked jobs need not."""

from numba.core.registry import cpu_target

cpu_target.target_context.refresh()

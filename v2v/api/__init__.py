"""What `v2v` exports for scripts and notebooks."""

from v2v.api.folders import Comparison, Run, Sweep, load
from v2v.api.running import run
from v2v.errors import InputError, RunError

__all__ = ["Comparison", "InputError", "Run", "RunError", "Sweep", "load", "run"]

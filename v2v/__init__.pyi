from v2v.api import Comparison, InputError, Run, RunError, Sweep, load, run

__all__ = ["Comparison", "InputError", "Run", "RunError", "Sweep", "__version__", "load", "run"]
__version__: str

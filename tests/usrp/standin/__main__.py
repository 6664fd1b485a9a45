"""`python -m usrp.standin DIR` builds the stand-in and prints its UHD_MODULE_PATH."""

import sys

from usrp import standin

if len(sys.argv) != 2:
    sys.exit("usage: python -m usrp.standin DIR")
if lacking := standin.missing():
    sys.exit(f"the stand-in needs {lacking}")
print(standin.build(sys.argv[1]))

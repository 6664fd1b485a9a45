from v2v._native import phy as phy
from v2v._native import wire as wire

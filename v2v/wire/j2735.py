"""The named bits of a BSM's Part II, as `Bsm.events` and `Bsm.lights` give them."""

ABS_ACTIVATED = 1 << 2
TRACTION_CONTROL_LOSS = 1 << 3
STABILITY_CONTROL_ACTIVATED = 1 << 4
HARD_BRAKING = 1 << 7

LEFT_TURN_SIGNAL = 1 << 2
RIGHT_TURN_SIGNAL = 1 << 3

HARD_BRAKING_MPS2 = 0.4 * 9.80665
"""The deceleration above which a vehicle sets `HARD_BRAKING`."""

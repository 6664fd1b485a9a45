"""The roads of a fleet, for scene.json."""

from v2v.fleet.plan import Plan
from v2v.log.scene import Road


def find_roads(plan: Plan) -> list[Road]:
    return []

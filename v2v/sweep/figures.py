"""The numbers that a sweep keeps of each run."""

from typing import NamedTuple

# The sections of a report.
LATENCY, OUTCOMES, COSTS = "Latency", "Outcomes", "Overhead and airtime"
ALERTS, QUERIES, LEADER = "Alerts", "Queries", "Group leader"


class Metric(NamedTuple):
    section: str
    title: str
    unit: str = "%"  # A share is stored as a fraction, and shown as a percentage.
    meaning: str = ""
    usual: bool = True  # If not, it has a column only in a sweep that has a value for it.
    quiet: bool = False  # Plotted only if it is asked for.

    @property
    def scale(self) -> int:
        return 100 if self.unit == "%" else 1

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def timed(self) -> bool:
        return self.unit in ("ms", "s", "ms/s") and self.title != "Airtime per message"


def _extra(
    section: str, title: str, unit: str = "", meaning: str = "", quiet: bool = False
) -> Metric:
    return Metric(section, title, unit, meaning, usual=False, quiet=quiet)


METRICS = {
    "delivery_ratio": Metric(OUTCOMES, "Delivery", "%", "Beacons accepted, over those sent."),
    "heard_ratio": Metric(OUTCOMES, "Heard", "%", "Beacons whose every frame arrived."),
    "delay_ms": Metric(LATENCY, "Delay", "ms", "From a beacon's making to its acceptance."),
    "delay_p95_ms": Metric(LATENCY, "Delay, 95th percentile", "ms"),
    "inter_arrival_ms": Metric(LATENCY, "Inter-arrival time", "ms", "Between acceptances."),
    "crypto_loss_ratio": Metric(OUTCOMES, "Cryptographic loss", "%", "Timeouts in the queue."),
    "verification_ratio": Metric(OUTCOMES, "Verified", "%", "Beacons found `valid`."),
    "awareness": Metric(OUTCOMES, "Awareness", "%", "How well neighbours' positions are known."),
    "busy_ratio": Metric(COSTS, "Channel busy"),
    "query_success": Metric(QUERIES, "Query success"),
    "query_delay_ms": Metric(QUERIES, "Query delay", "ms"),
    "messages": Metric(COSTS, "Messages sent", "", quiet=True),
    "bytes_per_message": Metric(COSTS, "Message size", "bytes"),
    "overhead_bytes": Metric(COSTS, "Security overhead", "bytes"),
    "frames_per_message": Metric(COSTS, "Frames per message", ""),
    "airtime_ms": Metric(COSTS, "Airtime per message", "ms", "Calculated from the link's rate."),
    "sign_ms": Metric(LATENCY, "Signing time", "ms"),
    "channel_load": _extra(COSTS, "Airtime offered", "%", "By all senders.", quiet=True),
    "real_threats": _extra(ALERTS, "Real threats", quiet=True),
    "missed_alerts": _extra(ALERTS, "Missed alerts", "", "Real threats with no true alert."),
    "false_alerts": _extra(ALERTS, "False alerts"),
    "time_to_alert_mean_ms": _extra(
        ALERTS, "Time to alert", "ms", "A lower bound wherever a threat was missed."
    ),
    "attack_accepted": _extra(ALERTS, "Attack messages accepted"),
    "processor_load": _extra(ALERTS, "Processor load", "%", quiet=True),
    "group_vehicles": _extra(LEADER, "Vehicles", quiet=True),
    "group_joined": _extra(LEADER, "Vehicles joined"),
    "group_reporting": _extra(LEADER, "Vehicles reporting", quiet=True),
    "group_reports": _extra(LEADER, "Reports made", quiet=True),
    "group_delivered": _extra(LEADER, "Count of reports delivered"),
    "group_first_join_s": _extra(LEADER, "First join", "s", "From entering the road."),
    "group_join_rsu_s": _extra(LEADER, "Joining an RSU", "s", quiet=True),
    "group_join_leader_s": _extra(LEADER, "Joining a leader", "s", quiet=True),
    "group_report_delay_s": _extra(LEADER, "Report delay", "s"),
    **{
        f"group_rsu_{key}_{phase}": _extra(LEADER, f"RSU {title}, {words}", unit)
        for phase, words in (("without_leader", "no leader"), ("under_leader", "led"))
        for key, title, unit in (
            ("received_per_s", "messages", "1/s"),
            ("processor_ms_per_s", "work", "ms/s"),
        )
    },
    "group_refused": _extra(LEADER, "Refusals", quiet=True),
}

"""A European vehicle's messages: CAMs, and a DENM beside each one while it brakes hard or skids."""

from random import Random

from v2v.beacon import Beacon, PseudonymRule
from v2v.model import CAM_PSID, DENM_PSID, MS, SECOND, Header, Message, Motion, Path
from v2v.wire import etsi, geonet, j2735

_LOW_FREQUENCY_NS = 500 * MS  # EN 302 637-2.
_CERTIFICATE_NS = SECOND  # TS 103 097. A DENM always carries the certificate, and its location.


class CamBeacon(Beacon):
    """CAMs go at the most that the standard allows, which is the BSM's 10 Hz."""

    _header = Header(CAM_PSID, None, _CERTIFICATE_NS)

    def __init__(
        self,
        path: Path,
        start_ns: int,
        end_ns: int,
        random: Random,
        rule: PseudonymRule,
        enters_s: float = 0.0,
    ) -> None:
        super().__init__(path, start_ns, end_ns, random, rule, enters_s)
        self._low_frequency_ns = 0
        self._in_danger: Motion | None = None  # While a DENM is to follow the last CAM.
        self._detected_ns: int | None = None
        self._events = self._packets = 0

    def is_lost(self, now_ns: int) -> bool:
        return not self._in_danger and super().is_lost(now_ns)

    def take(self, now_ns: int) -> Message:
        if self._in_danger:
            motion, self._in_danger = self._in_danger, None
            return self._denm(motion, now_ns)
        pseudonym = self.pseudonym
        fix_ns, motion = self.fix(now_ns)
        if self.pseudonym != pseudonym:
            self._events = self._packets = self._low_frequency_ns = 0
        if not j2735.event_flags(motion):
            self._detected_ns = None
        else:
            self._in_danger = motion
        if whole := now_ns >= self._low_frequency_ns:
            self._low_frequency_ns = now_ns + _LOW_FREQUENCY_NS
        body = etsi.cam(self.id, fix_ns, motion, whole, self.history.offsets() if whole else ())
        packet = geonet.packet("cam", body, self.address, fix_ns, motion, 0)
        return Message("cam", packet, self.header, motion, self.id)

    def _denm(self, motion: Motion, now_ns: int) -> Message:
        if self._detected_ns is None:
            self._detected_ns, self._events = now_ns, self._events + 1
        self._packets += 1
        body = etsi.denm(self.id, self._events, self._detected_ns, now_ns, motion)
        packet = geonet.packet("denm", body, self.address, now_ns, motion, self._packets)
        header = Header(DENM_PSID, motion, 0, self.pseudonym, self.shift)
        return Message("denm", packet, header, motion, self.id, critical=True)

    def schedule_next(self, now_ns: int) -> int:
        return 0 if self._in_danger else Beacon.schedule_next(self, now_ns)

# The smallest useful fleet: one car sends, one receives. Copy it to start your own.
# docs/fleet.md lists every key.
duration_s: 10
link:
  kind: loopback        # or udp (frames only), or sim (virtual time)
security:
  scheme: ecdsa-p256    # see `v2v schemes`
  policy: verify-all    # or vod, or avod
vehicles:
  - {name: ego, role: local, speed_mps: 25, heading_deg: 90}
  - {name: lead, start_m: [60, 0], speed_mps: 25, heading_deg: 90}

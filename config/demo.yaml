# Two cars drive east behind a lead car, which brakes hard after 6 s. One checks every signature;
# the other uses AVoD. Post-quantum cars pass the other way.
duration_s: 10
link:
  kind: loopback
  rate_mbps: 6
  mtu: 1500
  channel: {snr_db: 25}
security:
  scheme: ecdsa-p256
vehicles:
  # Side by side, each within half a lane of the lead car's line, so both face the same threat.
  - {name: checks-all, role: local, policy: verify-all, start_m: [0, 1], speed_mps: 20, heading_deg: 90}
  - {name: uses-avod, role: local, policy: avod, start_m: [0, -1], speed_mps: 20, heading_deg: 90}
  - name: lead
    start_m: [70, 0]
    speed_mps: 20
    heading_deg: 90
    events: [{at_s: 6, brake_mps2: 6}]
  - {name: ecdsa, count: 3, start_m: [150, 7], speed_mps: 20, heading_deg: 270}
  - {name: falcon, count: 2, scheme: falcon-512, start_m: [260, 7], speed_mps: 20, heading_deg: 270}
  - {name: ml-dsa, count: 2, scheme: ml-dsa-44, start_m: [340, 7], speed_mps: 20, heading_deg: 270}

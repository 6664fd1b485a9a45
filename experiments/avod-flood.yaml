# 5,500 validly signed threats a second at a slow on-board unit: the setting of Ko, Ji and Hong,
# "AVoD: Advanced Verify-on-Demand for Efficient Authentication against DoS Attacks in V2X
# Communication", 2021. Which policy still verifies the car that brakes ahead?
#
# No 802.11p channel carries that many, so this runs on the ideal one.
duration_s: 3
link: {kind: sim}
security: {cpu: imx6}
vehicles:
  - {name: checks-all, role: local, policy: verify-all, speed_mps: 25, heading_deg: 90}
  - {name: uses-vod, role: local, policy: vod, speed_mps: 25, heading_deg: 90}
  - {name: uses-avod, role: local, policy: avod, speed_mps: 25, heading_deg: 90}
  - {name: lead, start_m: [80, 0], speed_mps: 25, heading_deg: 90, events: [{at_s: 1, brake_mps2: 6}]}
  - {name: blind-spot, count: 550, spacing_m: 0.015, start_m: [-1, 3.6], speed_mps: 25, heading_deg: 90}

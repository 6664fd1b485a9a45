# Cars that change pseudonyms every 2 s. One is revoked at 5 s, by a list from a roadside unit.
duration_s: 10
security:
  pseudonyms: {interval_s: 2, distance_m: 0}    # SAE J2945/1 has 300 s and 2,100 m
vehicles:
  - {name: ego, role: local, speed_mps: 25, heading_deg: 90}
  - {name: honest, start_m: [60, 0], speed_mps: 25, heading_deg: 90}
  - {name: cheat, start_m: [-60, 0], speed_mps: 25, heading_deg: 90, revoked_at_s: 5}
  - {name: gantry, role: rsu, start_m: [150, 10], messages: [wsa, tim]}

# Four cars follow a GPX trace past a parked receiver, which beacons too.
duration_s: 30
vehicles:
  - {name: parked, role: local, transmit: true, start_m: [200, -20], heading_deg: 90}
  - {name: convoy, trace: traces/ring-road.gpx, count: 4, spacing_m: 25, scheme: falcon-512}

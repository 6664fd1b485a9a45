# Europe's stack: CAMs, DENMs from a car that brakes hard, and a roadside unit at a junction.
duration_s: 10
stack: etsi
security: {scheme: ecdsa-brainpoolp256r1}
vehicles:
  - {name: ego, role: local, transmit: true, speed_mps: 14, heading_deg: 90}
  - {name: lead, start_m: [50, 0], speed_mps: 14, heading_deg: 90, events: [{at_s: 5, brake_mps2: 6}]}
  - {name: crossing, count: 3, start_m: [200, -150], speed_mps: 14, heading_deg: 0}
  - {name: lights, role: rsu, start_m: [200, 0], messages: [spat, map, ivi]}

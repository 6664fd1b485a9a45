# A fleet to start from. It runs as it is, and only `vehicles` is required.
#   v2v check FILE    finds mistakes
#   v2v run FILE      runs it; add --set link.rate_mbps=12 to change a key for one run
# docs/fleet.md lists every key. Paths start from this file's folder.
format: 1
duration_s: 5
seed: 1                          # Fixes beacon times, traffic and fading
origin: [43.0846, -77.6743]      # Latitude and longitude; start_m is [east, north] of here

link:
  kind: sim                      # Virtual time. Or, in real time: loopback (IQ samples), udp, usrp
  rate_mbps: 6                   # 3 to 27
  mtu: 1500                      # The largest frame in bytes; a longer signature is split

security:
  scheme: ecdsa-p256             # `v2v schemes` lists them, such as falcon-512, ml-dsa-44 and tesla
  policy: verify-all             # Or vod, avod or avod-hardened, which verify only threats
  cpu: pc                        # Priced from a table, so runs repeat. `measured` times this host.

x-eastbound: &eastbound          # A key that starts with x- holds anchors, for `<<` to copy
  speed_mps: 25
  heading_deg: 90                # Clockwise from north

vehicles:
  - name: ego
    role: local                  # It listens, verifies and is logged. The others only send.
    <<: *eastbound

  - name: lead
    start_m: [60, 0]
    events:
      - {at_s: 2, brake_mps2: 6} # This should warn ego's driver
    <<: *eastbound

  - name: oncoming
    count: 8                     # oncoming-1 to oncoming-8, each behind the last
    spacing_m: 25
    start_m: [100, 4]
    speed_mps: 25
    heading_deg: 270

  # Remove the # from one of these to add it:
  # - {name: lorry, start_m: [-60, 0], scheme: ml-dsa-44, <<: *eastbound}
  # - {name: lights, role: rsu, start_m: [200, 10]}
  # - {name: flooder, start_m: [100, 20], attack: {kind: flood, rate_hz: 500, signatures: forged}}

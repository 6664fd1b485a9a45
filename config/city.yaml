# The city of Javed, Ben Hamida and Znaidi (2016). See docs/city.md.
duration_s: 10
warmup_s: 2               # Until certificates are known and queues are full.
stack: etsi
link: {kind: sim}
log_range_m: 600
security:
  cpu: xeon               # Their medium processor. The fast one is i7.
  certificate_requests: false   # Only observed vehicles could answer.
traffic:
  kind: grid
  size_m: 2000
  block_m: 500
  lanes: 3
  speed_mps: 22.2         # 80 km/h.
  density_per_km2: 200
  rsus: {messages: []}
  observed: 20
queries: {share: 0.15, request_bytes: 40, reply_bytes: 200}

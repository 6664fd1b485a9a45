# The three columns of Javed, Ben Hamida and Znaidi's city study, at our own frame sizes.
format: 1
title: The city without security, and on a medium and a fast processor
fleet: city
set: {duration_s: 14, warmup_s: 4}
grid:
  security.scheme, security.cpu: [[none, xeon], [ecdsa-p256, xeon], [ecdsa-p256, i7]]
repetitions: 3

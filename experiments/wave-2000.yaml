# Six schemes in 2,000-byte frames, 300 BSMs each: the setting of Kim and Seo, "Signature Split
# Method for a PQC-DSA Compliant with V2V Communication Standards", Applied Sciences 13(10), 2023.
#
# They passed frames through files, so their times compare with our sign plus verify. The air
# column is what they left out. They used round-3 Dilithium, which ML-DSA has replaced.
duration_s: 30
link: {kind: loopback, mtu: 2000}
vehicles:
  - {name: receiver, role: local}
  - {name: ecdsa-p256, scheme: ecdsa-p256, start_m: [20, 10]}
  - {name: falcon-512, scheme: falcon-512, start_m: [20, 20]}
  - {name: falcon-1024, scheme: falcon-1024, start_m: [20, 30]}
  - {name: ml-dsa-44, scheme: ml-dsa-44, start_m: [20, 40]}
  - {name: ml-dsa-65, scheme: ml-dsa-65, start_m: [20, 50]}
  - {name: ml-dsa-87, scheme: ml-dsa-87, start_m: [20, 60]}

# What the paper published, and the rule for each value. docs/reproduce.md explains the keys.
#
# A format that the paper defines must match to the byte. One whose certificate it does not spell
# out may be 10% off. A ratio of times may be off by a factor of 2, and an ordering is a ratio
# above 1. Times on its Cohda MK5 units are listed, and never judged.
format: 1
title: Hash-chain HMAC, with 2FLIP and TESLA
citation: >-
  Shimaa A. Abdel Hakeem, Mohamed A. Abd El-Gawad and HyungWon Kim, "Comparative Experiments of V2X
  Security Protocol Based on Hash Chain Cryptography", Sensors 20(19), 2020.
experiments:
  - name: overhead
    title: Bytes that security adds
    about: Counted on messages that a sender made and a listener accepted.
    measure: hash-chain.sizes
    parameters:
      messages: 100
      formats:
        none: {scheme: none}
        hash-chain: {scheme: hash-chain}
        hash-chain-rsu: {scheme: hash-chain, kind: tim}
        2flip: {scheme: 2flip}
        tesla: {scheme: tesla}
        ieee: {scheme: ecdsa-p256}
        ieee-rsu: {scheme: ecdsa-p256, kind: tim}
        etsi: {scheme: ecdsa-p256, kind: cam}
        etsi-rsu: {scheme: ecdsa-p256, kind: map, stack: etsi}
    claims:
      - &size
        quantity: "{row} overhead"
        ours: "{row}.least"
        rows: {hash-chain: 40, hash-chain-rsu: 201, 2flip: 47, tesla: 142}
        unit: bytes
        within: 0
        plot: Overhead of a message
      - quantity: overhead with no security
        ours: none.least
        published: 0
        unit: bytes
        not_comparable: Ours counts IEEE 1609.2's envelope round unsecured data, and the paper does not.
      - {<<: *size, quantity: "{row} overhead with a digest", rows: {ieee: 93, etsi: 90}, within: 10%}
      - <<: *size
        quantity: "{row} overhead with a certificate"
        ours: "{row}.most"
        rows: {ieee: 180, etsi: 234}
        within: 10%
      - quantity: ieee roadside overhead
        ours: ieee-rsu.most
        says: 224 to 232
        unit: bytes
        at_least: 202
        at_most: 255
        note: Our US certificates are implicit, which saves a signature's 64 bytes.
      - quantity: etsi roadside overhead
        ours: etsi-rsu.most
        says: 234 to 267
        unit: bytes
        at_least: 211
        at_most: 294
      - {quantity: ieee BSMs to each certificate, ours: ieee.period, published: 5, within: 10%}
      - quantity: "{row} overhead over hash-chain's"
        ours: "{row}.least / hash-chain.least"
        rows: [2flip, tesla, ieee, etsi]
        above: 1
      - quantity: sixfold saving, against etsi with a certificate
        ours: etsi.most / hash-chain.least
        published: 6
        within: 10%
      - quantity: sixfold saving, against ieee with a certificate
        ours: ieee.most / hash-chain.least
        published: 6
        within: 10%
        topic: erratum
        note: The paper's own sizes give 4.5.
      - quantity: fourfold saving against tesla
        ours: tesla.least / hash-chain.least
        published: 4
        within: 10%
        topic: erratum
      - quantity: saving against 2flip
        ours: 100 * (1 - hash-chain.least / 2flip.least)
        published: 20
        unit: "%"
        within: 10%
        topic: erratum
      - quantity: ieee overhead with a digest, where the paper gives it again
        ours: ieee.least
        published: 90
        unit: bytes
        within: 0
        topic: erratum
        note: The paper has both 90 and 93, and a digest leaves nothing to choose.
      - quantity: strength against forgery
        ours: tag_bits
        published: 256
        unit: bits
        within: 0
        topic: erratum
        note: A guess at the tag succeeds once in 2 to the power of its length, whatever the key's.

  - name: times-us
    title: Signing and verifying on the US stack
    about: >-
      Mean CPU time of a station's whole job, which for the quick schemes is mostly Python's handling
      of the message. The schemes take turns in each round.
    measure: timing.schemes
    parameters:
      schemes: [hash-chain, 2flip, tesla, ecdsa-p256]
      kinds: [bsm, rsa, wsa, tim]
      rounds: 20
      messages: 200
    quick: {parameters: {rounds: 10, messages: 40}}
    claims:
      - &time
        quantity: "{row} sign, {column}"
        ours: "{row}.{column}.sign"
        columns: [bsm, rsa, wsa, tim]
        rows:
          hash-chain: [0.036, 0.024, 0.043, 0.021]
          2flip: [0.126, 0.084, 0.088, 0.045]
          tesla: [29.3, 26.2, 26.1, 18.4]
          ecdsa-p256: [29.3, 23.74, 26.17, 18.41]
        unit: ms
        not_comparable: The paper timed a Cohda MK5, and ours is this host.
        plot: Time to sign
      - <<: *time
        quantity: "{row} verify, {column}"
        ours: "{row}.{column}.verify"
        rows:
          hash-chain: [0.040, 0.033, 0.058, 0.028]
          2flip: [0.13, 0.093, 0.103, 0.052]
          tesla: [42.3, 39.2, 39, 31.7]
          ecdsa-p256: [28.5, 25.64, 26.95, 18.72]
        plot: Time to verify
      - &hardware
        quantity: ecdsa-p256 {row} in hardware, {column}
        ours: ecdsa-p256.{column}.{row}
        columns: [bsm, rsa, wsa, tim]
        rows:
          sign: [5.75, 4.11, 5.58, 3.91]
          verify: [6.12, 5.78, 6.01, 3.54]
        unit: ms
        not_comparable: The paper timed the MK5's security hardware, and ours is software on this host.
      - &order
        quantity: "{row} is slower than hash-chain to {column} a BSM"
        ours: "{row}.bsm.{column} / hash-chain.bsm.{column}"
        columns: [sign, verify]
        rows: [2flip, tesla, ecdsa-p256]
        above: 1
        noise: 50%
      - &ratio
        quantity: "{row} over hash-chain, to {column} a BSM"
        ours: "{row}.bsm.{column} / hash-chain.bsm.{column}"
        columns: [sign, verify]
        rows: [tesla, ecdsa-p256]
        factor: 2
        note: OpenSSL's P-256 is far quicker than the MK5's, and Python adds microseconds to each tag.
      - <<: *ratio
        rows: [2flip]
        note: Its few extra hashes are small beside Python's handling of a message.
      - <<: *order
        quantity: ecdsa-p256 is slower than 2flip to {column} a {row}
        ours: ecdsa-p256.{row}.{column} / 2flip.{row}.{column}
        rows: [bsm, rsa, wsa, tim]
      - quantity: ecdsa-p256 over hash-chain, to {column} a {row}
        ours: ecdsa-p256.{row}.{column} / hash-chain.{row}.{column}
        columns: [sign, verify]
        rows: [rsa, wsa, tim]
        not_comparable: >-
          Our roadside units send the paper's 201-byte format, which has an ECDSA signature. Its
          times are too short to include one.
      - quantity: tesla over ecdsa-p256, to {column} a BSM
        ours: tesla.bsm.{column} / ecdsa-p256.bsm.{column}
        columns: [sign, verify]
        factor: 2
      - quantity: tesla's extra processor time to verify, as a share of ecdsa-p256's
        ours: (tesla.rsa.verify - ecdsa-p256.rsa.verify) / ecdsa-p256.rsa.verify
        factor: 2
        topic: erratum
        note: For a roadside alert. The paper counts 13 ms of waiting for the key as processing.
      - quantity: hash-chain verifications a second
        ours: 1000 / hash-chain.bsm.verify
        says: against a goal of 1,000
        published: 1000 / 0.040
        unit: /s
        not_comparable: The paper timed a Cohda MK5, and ours is this host.

  - name: times-etsi
    title: Signing and verifying on the ETSI stack
    measure: timing.schemes
    parameters:
      schemes: [ecdsa-p256, hash-chain]
      kinds: [cam, spat, denm, ivi, map]
      stack: etsi
      rounds: 20
      messages: 200
    quick: {parameters: {rounds: 10, messages: 25}}
    claims:
      - <<: *time
        quantity: ecdsa-p256 {row}, {column}
        ours: ecdsa-p256.{column}.{row}
        columns: [cam, spat, denm, ivi, map]
        rows:
          sign: [22.11, 25.67, 27.43, 17.11, 29.98]
          verify: [27.11, 25.66, 29.12, 21.32, 32.08]
        plot: Time in software
      - <<: *hardware
        columns: [cam, spat, denm, ivi, map]
        rows:
          sign: [5.31, 6.10, 7.18, 3.87, 7.37]
          verify: [5.45, 5.61, 5.81, 4.02, 6.73]
      - <<: *order
        quantity: ecdsa-p256 is slower than hash-chain to {row} a CAM
        ours: ecdsa-p256.cam.{row} / hash-chain.cam.{row}
        columns: []
        rows: {sign: 22.11 / 0.036, verify: 27.11 / 0.040}
        note: The paper timed the hash chain on a BSM.
      - quantity: verifying over signing, {row}
        ours: ecdsa-p256.{row}.verify / ecdsa-p256.{row}.sign
        rows: [cam, spat, denm, ivi, map]
        factor: 2

  - name: rates
    title: The paper's rates, against its own times
    about: Arithmetic alone. A rate should be the reciprocal of its time.
    claims:
      - &rate
        quantity: ieee BSMs signed a second
        published: 31
        ours: 1000 / 29.3
        unit: /s
        within: 1
        topic: erratum
      - {<<: *rate, quantity: etsi MAPs signed a second, published: 32, ours: 1000 / 29.98}
      - <<: *rate
        quantity: tesla's best verification rate, in the conclusion
        published: 54
        ours: 1000 / 31.7
        note: 54 is its best rate of signing.

  - name: delay
    title: From a message's making to its verdict
    about: >-
      Two parked units on the simulated channel. Names that end in mk5 or hsm are charged the paper's
      own times, and the others take this host's.
    measure: hash-chain.delays
    fleet: &parked
      duration_s: 30
      warmup_s: 0
      link: {kind: sim, rate_mbps: 6, channel: {tx_power_dbm: 24}}
      vehicles:
        - {name: listener, role: local}
        - {name: sender, start_m: [10, 0]}
    parameters:
      seeds: 10
      devices:
        none: {scheme: none}
        hash-chain: {scheme: hash-chain}
        ieee: {scheme: ecdsa-p256}
        etsi: {scheme: ecdsa-p256, stack: etsi}
        tesla: {scheme: tesla}
        hash-chain-mk5: {scheme: hash-chain, cpu: cohda-mk5}
        ieee-mk5: {scheme: ecdsa-p256, cpu: cohda-mk5}
        ieee-hsm: {scheme: ecdsa-p256, cpu: cohda-mk5-hsm}
        etsi-mk5: {scheme: ecdsa-p256, stack: etsi, cpu: cohda-mk5}
        etsi-hsm: {scheme: ecdsa-p256, stack: etsi, cpu: cohda-mk5-hsm}
        tesla-mk5: {scheme: tesla, cpu: cohda-mk5}
    quick: {parameters: {seeds: 4}, set: {duration_s: 6}}
    claims:
      - quantity: "{row} delay"
        ours: "{row}.ms"
        rows: {none: 2, hash-chain: 2.5, ieee: 60, etsi: 65, tesla: 72}
        unit: ms
        not_comparable: The paper timed two Cohda MK5 units, and ours is this host with a simulated channel.
        plot: End-to-end delay
      - quantity: "{row} delay"
        ours: "{row}.ms"
        rows: {hash-chain-mk5: 2.5, ieee-mk5: 60, ieee-hsm: 10, etsi-mk5: 65, etsi-hsm: 15}
        unit: ms
        not_comparable: Circular, since ours is little but the sum of the paper's own prices for a BSM.
        plot: End-to-end delay
      - quantity: "{row} is later than hash-chain"
        ours: "{row}.ms / hash-chain.ms"
        rows: [ieee, etsi, tesla]
        above: 1
        noise: 10%
      - {quantity: tesla is later than ieee, ours: tesla.ms / ieee.ms, above: 1, noise: 10%}
      - {quantity: hash-chain delay over none's, ours: hash-chain.ms / none.ms, factor: 2}
      - quantity: "{row} delay over hash-chain's"
        ours: "{row}.ms / hash-chain.ms"
        rows: [ieee, etsi]
        factor: 2
        note: On this host a signature takes less time than its frame does on the air.
      - quantity: tesla-mk5 delay
        ours: tesla-mk5.ms
        published: 72
        unit: ms
        within: 25%
        topic: erratum
        note: Even at the paper's own prices, the key comes only with the next message.
        plot: End-to-end delay
      - quantity: tesla's wait for the key
        ours: tesla.queue_ms
        published: 13
        unit: ms
        factor: 2
        topic: erratum
        note: At 10 Hz the next message discloses it, on any hardware.

  - name: verification-ratio
    title: Messages verified among 100 vehicles
    about: >-
      As in the paper, one sender stands for many, and a message that has queued for 100 ms is dropped.
      The listener is charged the paper's own times, which tests whether its ratios agree with them.
    measure: hash-chain.verification-ratios
    fleet:
      <<: *parked
      duration_s: 10
      vehicles:
        - {name: listener, role: local}
        - name: crowd
          start_m: [10, 0]
          attack: {kind: flood, signatures: valid, threat_share: 0, certificates: 1}
    parameters:
      sender: crowd
      vehicles: [1, 2, 5, 10, 20, 50, 100]
      devices:
        hash-chain: {scheme: hash-chain, cpu: cohda-mk5}
        software: {scheme: ecdsa-p256, cpu: cohda-mk5}
        hardware: {scheme: ecdsa-p256, cpu: cohda-mk5-hsm}
    quick: {parameters: {vehicles: [2, 10, 30, 100]}, set: {duration_s: 2}}
    claims:
      - quantity: frames that arrive
        ours: 100 * hash-chain.100.arrived
        published: 95
        unit: "%"
        not_comparable: The paper's radios lost these. Nothing in our model loses frames at 10 m from one sender.
      - quantity: hash-chain verified
        ours: 100 * hash-chain.100.verified
        published: 94
        unit: "%"
        not_comparable: Circular, since the queue keeps up only because of the paper's own price.
      - quantity: ieee verified in {row}
        ours: 100 * {row}.100.verified
        rows: {software: 46, hardware: 71}
        unit: "%"
        within: 10
        topic: erratum
        note: The paper's own times cannot give its ratio, since every message needs a signature check.
    curves:
      - title: Messages verified at the paper's prices
        x: [1, 2, 5, 10, 20, 30, 50, 100]
        x_label: Vehicles
        y_label: Verified (%)
        lines:
          hash-chain: 100 * hash-chain.{x}.verified
          ieee in hardware: 100 * hardware.{x}.verified
          ieee in software: 100 * software.{x}.verified

  - name: revocation
    title: A key update, a revoked driver and a revoked device
    about: The paper names these procedures without defining them, so this tests ours against its description.
    measure: outcomes.accepted
    fleet: hash-chain
    set: {link.kind: sim, link.channel.model: ideal}
    parameters:
      spans:
        bystander: {sender: honest}
        co-driver: {sender: shared, from_s: 8}
        revoked-driver: {sender: shared, from_s: 5, to_s: 8}
        revoked-device: {sender: stolen, from_s: 9}
    claims:
      - quantity: accepted from a {row}
        ours: 100 * {row}.valid / {row}.sent
        rows: [bystander, co-driver]
        says: unaffected
        unit: "%"
        at_least: 100
      - quantity: accepted from a {row}
        ours: 100 * {row}.valid / {row}.sent
        rows: [revoked-driver, revoked-device]
        says: shut out
        unit: "%"
        at_most: 0

  - name: forgery
    title: What a member of the group can forge
    about: >-
      The paper offers the scheme as authentication with tracing, which needs each share here to be 0.
      All of that rests on hardware that never gives up a key. Here one has.
    measure: group-key.forgeries
    parameters: {messages: 100, leaked_position: 700}
    claims:
      - &forged
        quantity: "{row} lies accepted under a victim's PID"
        ours: 100 * {row}.framing
        rows: [hash-chain, 2flip]
        says: messages are authenticated
        unit: "%"
        at_most: 0
        topic: weakness
      - <<: *forged
        quantity: "{row} lies that the CA traces to the victim"
        ours: 100 * {row}.blamed
        says: senders can be traced
      - <<: *forged
        quantity: invented PIDs accepted under one leaked key
        ours: 100 * hash-chain.invented
        rows: []
        note: The sender picks the index, so one key is enough, and no list of PIDs can stop it.
      - <<: *forged
        quantity: later keys found from one leaked key
        ours: 100 * hash-chain.later-keys
        rows: []
        note: Each was used to forge a message.
      - <<: *forged
        quantity: 2flip replays accepted once the timestamp wraps
        ours: 100 * 2flip.wrapped
        rows: []
        says: stale messages are refused
      - <<: *forged
        quantity: hash-chain replays accepted once the timestamp wraps
        ours: 100 * hash-chain.wrapped
        rows: []
        says: stale messages are refused
        topic: extension
        note: Our tables last a day, which the paper does not ask for.
      - quantity: life of a 4-byte timestamp in milliseconds
        ours: wrap_days
        says: no unit is given
        unit: days
        topic: weakness
        not_comparable: In seconds it would last, but ten messages would share each value.

# docs/papers/etsi-benchmark.md explains the choices and the differences.
#
# The rules: a size within 5%, a ratio of times within a factor of 2, a share within 0.05, a
# simulated delay within 20%, and a bound as the paper gave it.
format: 1
title: ETSI TS 103 097, its cost and a city under it
citation: >-
  Muhammad Awais Javed, Elyes Ben Hamida and Wassim Znaidi, "Security in Intelligent Transport
  Systems for Smart Cities: From Theory to Practice", Sensors 16, 879, 2016.
experiments:
  - name: overhead
    title: Bytes that each procedure adds
    about: A 100-byte payload in TS 103 097 v1.2.1, with a time, a location and an ITS-AID.
    measure: etsi-benchmark.overheads
    claims:
      - quantity: "{row} overhead"
        ours: p256-sha256-aes128.{row}
        unit: bytes
        within: 5%
        note: The paper does not list its fields. Ours are the fewest, with compressed points.
        plot: Overhead on P-256
        rows: {sign: 106, sign+cert: 288, encrypt: 171, sign-encrypt: 237, sign-encrypt+cert: 418}
      - {quantity: encrypt over sign, ours: p256-sha256-aes128.encrypt / p256-sha256-aes128.sign, above: 1}
      - quantity: sign-encrypt over the sum of its two parts
        ours: p256-sha256-aes128.sign-encrypt / (p256-sha256-aes128.sign + p256-sha256-aes128.encrypt)
        below: 1
      - quantity: a certificate adds to {row}
        ours: p256-sha256-aes128.{row}+cert - p256-sha256-aes128.{row}
        unit: bytes
        within: 5%
        note: Our certificate has 169 bytes, and the paper's totals imply 189.
        rows: [sign, sign-encrypt]
      - quantity: AES-256 adds to {row}
        says: 15 to 20
        ours: p256-sha256-aes256.{row} - p256-sha256-aes128.{row}
        unit: bytes
        at_least: 15
        at_most: 20
        rows: [encrypt, sign-encrypt]

  - name: procedures
    title: Time of ENCAP and DECAP
    about: >-
      Six procedures on twelve suites, in CPU time, with OpenSSL in place of Bouncy Castle.
      Published ratios are the Xeon's.
    measure: etsi-benchmark.times
    parameters: {rounds: 20, iterations: 50}
    quick: {parameters: {rounds: 8, iterations: 4}}
    claims:
      - &times
        quantity: "{row} {column}, Xeon"
        ours: "{row}-aes128.{column}"
        unit: ms
        not_comparable: Another processor and library.
        columns: [sign, verify, encrypt, decrypt]
        rows:
          p192-sha256: [0.19, 1.49, 0.92, 1.44]
          p224-sha256: [0.26, 2.08, 1.28, 1.99]
          p256-sha256: [0.37, 3.01, 1.84, 2.87]
          p384-sha384: [0.85, 8.38, 5.29, 8.03]
      - <<: *times
        quantity: "{row} {column}, i7"
        rows:
          p192-sha256: [0.06, 0.47, 0.29, 0.48]
          p224-sha256: [0.12, 0.69, 0.42, 0.65]
          p256-sha256: [0.11, 0.89, 0.61, 1.02]
          p384-sha384: [0.39, 3.63, 1.79, 2.75]
      - <<: *times
        quantity: "{row} {column}, CubieBoard"
        rows:
          p192-sha256: [1.39, 10.71, 6.57, 10.39]
          p224-sha256: [1.77, 13.98, 8.58, 13.50]
          p384-sha384: [6.21, 67.31, 42.82, 64.86]
      - quantity: "{row} {column} is slower than signing"
        ours: "{row}-aes128.{column} / {row}-aes128.sign"
        above: 1
        noise: 20%
        columns: [verify, encrypt, decrypt]
        rows: [p192-sha256, p224-sha256, p256-sha256, p384-sha384]
      - quantity: P-256 {row} over sign
        ours: p256-sha256-aes128.{row} / p256-sha256-aes128.sign
        factor: 2
        noise: 10%
        note: Signing has less of a lead in OpenSSL than it had in Bouncy Castle.
        plot: Ratios of times
        rows: [verify, encrypt, decrypt]
      - quantity: "{row} {column} is quicker than on P-256"
        ours: "{row}-aes128.{column} / p256-sha256-aes128.{column}"
        below: 1
        noise: 20%
        note: OpenSSL optimises P-256 most, so its time does not follow the curve's size.
        columns: [sign, verify, encrypt, decrypt]
        rows: [p192-sha256, p224-sha256]
      - quantity: p384-sha384 {row} is slower than on P-256
        ours: p384-sha384-aes128.{row} / p256-sha256-aes128.{row}
        above: 1
        noise: 20%
        rows: [sign, verify, encrypt, decrypt]
      - quantity: p384-sha384 {row} over P-256's
        ours: p384-sha384-aes128.{row} / p256-sha256-aes128.{row}
        factor: 2
        noise: 10%
        plot: Ratios of times
        rows: [sign, verify, encrypt, decrypt]
      - quantity: "{row} {column}, ENCAP and DECAP"
        says: timed; no figure at hand
        ours: "{row}-aes128.{column}.round-trip"
        unit: ms
        topic: extension
        not_comparable: There is no published figure to set it beside.
        columns: [sign, sign+cert, encrypt, encrypt+cert, sign-encrypt, sign-encrypt+cert]
        rows: &suites [p192-sha256, p224-sha224, p224-sha256, p256-sha256, p384-sha256, p384-sha384]
      - quantity: "{row} sign-encrypt, AES-256 over AES-128"
        says: timed; no figure at hand
        ours: "{row}-aes256.sign-encrypt.round-trip / {row}-aes128.sign-encrypt.round-trip"
        topic: extension
        not_comparable: There is no published figure to set it beside.
        rows: *suites

  - name: city
    title: 800 vehicles without security, and on a medium and a fast processor
    about: >-
      As in the paper, its Xeon's and i7's times and its frame sizes are the simulation's inputs.
      The channel's constants are ours, and are not fitted. Figures are of CAMs from within 300 m.
      One seed alone has no interval, and the medium processor's shares move by 0.05 between seeds.
    measure: etsi-benchmark.city
    fleet: city
    set: {duration_s: 8, warmup_s: 4, link.channel.frame_bytes: etsi-benchmark}
    parameters:
      seeds: 5
      cases:
        none: &none [security.scheme=none, link.channel.frame_bytes=etsi-benchmark-unsecured]
        fast: &fast [security.cpu=i7]
        medium: [security.cpu=xeon]
    quick: {set: {duration_s: 3, warmup_s: 2}, parameters: {seeds: 1}}
    claims:
      - {quantity: "CAM delay at the worst distance, none", published: 2, says: under 2, ours: none.delay-ms.worst, unit: ms, below: 2}
      - {quantity: "CAM delay at the worst distance, fast", published: 8, says: up to 8, ours: fast.delay-ms.worst, unit: ms, at_most: 8}
      - quantity: CAM delay at the worst distance, medium
        published: 90
        says: up to 90
        ours: medium.delay-ms.worst
        unit: ms
        at_most: 90
        note: Our queues stay full, so a CAM waits nearly all of its 100 ms and is then verified.
      - {quantity: "inter-arrival at the worst distance, none", published: 200, says: under 200, ours: none.inter-arrival-ms.worst, unit: ms, below: 200}
      - {quantity: "inter-arrival at the worst distance, fast", published: 220, says: up to 220, ours: fast.inter-arrival-ms.worst, unit: ms, at_most: 220}
      - {quantity: "inter-arrival at the worst distance, medium", published: 300, says: up to 300, ours: medium.inter-arrival-ms.worst, unit: ms, at_most: 300}
      - quantity: delivery ratio, {row}
        ours: "{row}.delivery-ratio"
        within: 0.05
        note: Our radio loses less than the paper's. Only on the medium processor is it not the limit.
        plot: Shares in the city
        rows: {none: 0.8, fast: 0.7, medium: 0.48}
      - quantity: cryptographic loss ratio, none
        says: no queue
        ours: none.crypto-loss-ratio
        not_comparable: Nothing is verified, so nothing could be dropped.
      - {quantity: "cryptographic loss ratio, fast", says: under 0.01, ours: fast.crypto-loss-ratio, below: 0.01}
      - quantity: cryptographic loss ratio, medium
        published: 0.33
        ours: medium.crypto-loss-ratio
        within: 0.05
        note: Our vehicles hear more CAMs than the paper's, and can verify no more.
        plot: Shares in the city
      - quantity: awareness, {row}
        ours: "{row}.awareness"
        not_comparable: Our measure stands in for µSAL, whose definition we could not obtain.
        rows: {none: 0.72, fast: 0.62, medium: 0.4}
      - &queries
        quantity: share of requests received, {row}
        ours: "{row}.requests-received"
        within: 0.05
        note: Our MAC tries each of these frames seven times.
        rows: {none: 31.2 / 37.8, fast: 28.45 / 37.8, medium: 28.1 / 37.8}
      - <<: *queries
        quantity: share of replies received, {row}
        ours: "{row}.replies-received"
        rows: {none: 28.17 / 37.8, fast: 21.48 / 37.8, medium: 21.41 / 37.8}
      - <<: *queries
        quantity: query success, {row}
        ours: "{row}.queries-answered"
        plot: Shares in the city
        rows: {none: 0.75, fast: 0.57, medium: 0.56}
      - quantity: query delay, {row}
        ours: "{row}.query-delay-ms"
        unit: ms
        within: 20%
        note: Of the observed vehicles alone. Our channel is mostly idle, so it adds little.
        rows: {none: 4, fast: 13.2, medium: 195.4}
      - quantity: queries behind that delay, in each run
        says: not given
        ours: medium.queries
        topic: extension
        not_comparable: The size of our sample.
      - &circular
        quantity: CAM delay, fast over none
        ours: fast.delay-ms.worst / none.delay-ms.worst
        not_comparable: Circular. The paper's own prices, which the run is given, fix this ordering.
      - {<<: *circular, quantity: "query delay, fast over none", ours: fast.query-delay-ms / none.query-delay-ms}
      - &queueing
        quantity: CAM delay, medium over fast
        ours: medium.delay-ms.worst / fast.delay-ms.worst
        above: 3.4
        note: The prices alone would give 3.4, so only more than that shows a queue.
      - {<<: *queueing, quantity: "query delay, medium over fast", ours: medium.query-delay-ms / fast.query-delay-ms}
      - {quantity: "inter-arrival, fast over none", ours: fast.inter-arrival-ms.worst / none.inter-arrival-ms.worst, above: 1}
      - {quantity: "inter-arrival, medium over fast", ours: medium.inter-arrival-ms.worst / fast.inter-arrival-ms.worst, above: 1}
      - {quantity: "{row}, fast over none", ours: "fast.{row} / none.{row}", below: 1, rows: &shares [delivery-ratio, awareness]}
      - {quantity: "{row}, medium over fast", ours: "medium.{row} / fast.{row}", below: 1, rows: *shares}
      - quantity: query success lost to encryption
        ours: none.queries-answered - fast.queries-answered
        within: 0.05
        note: With retries, hardly a query fails.
      - quantity: delivery on medium over that on fast less the queue's losses
        ours: medium.delivery-ratio / (fast.delivery-ratio * (1 - medium.crypto-loss-ratio))
        within: 10%
        topic: extension
        note: A check that each study's figures agree with one another.
    curves:
      - &by_distance
        title: Delivery by distance
        x: [50, 100, 150, 200, 250, 300, 350, 400, 450, 500]
        x_label: Distance, m (the far end of each bin)
        y_label: Delivery ratio
        lines: {No security: "none.delivery-ratio.{x}", Fast: "fast.delivery-ratio.{x}", Medium: "medium.delivery-ratio.{x}"}
      - <<: *by_distance
        title: CAM delay by distance
        y_label: Delay, ms
        log: true
        lines: {No security: "none.delay-ms.{x}", Fast: "fast.delay-ms.{x}", Medium: "medium.delay-ms.{x}"}
      - <<: *by_distance
        title: Inter-arrival time by distance
        y_label: Inter-arrival time, ms
        lines: {No security: "none.inter-arrival-ms.{x}", Fast: "fast.inter-arrival-ms.{x}", Medium: "medium.inter-arrival-ms.{x}"}
      - <<: *by_distance
        title: Cryptographic loss by distance
        y_label: Share dropped from the queue
        lines: {Fast: "fast.crypto-loss-ratio.{x}", Medium: "medium.crypto-loss-ratio.{x}"}
      - <<: *by_distance
        title: Awareness by distance
        y_label: Accuracy, by our measure
        lines: {No security: "none.awareness.{x}", Fast: "fast.awareness.{x}", Medium: "medium.awareness.{x}"}

  - name: plain-radio
    title: The city on radios that neither capture nor retry
    about: >-
      The paper does not say whether its radios do either. This shows how much of the difference
      those two choices of ours explain, and is no second attempt at its figures.
    measure: etsi-benchmark.city
    fleet: city
    set:
      duration_s: 5
      warmup_s: 2
      link.channel: {frame_bytes: etsi-benchmark, capture: false, retries: 0}
    parameters: {seeds: 3, cases: {none: *none, fast: *fast}}
    quick: {set: {duration_s: 1.5, warmup_s: 0.5, traffic.size_m: 1500}, parameters: {seeds: 1}}
    claims:
      - &plain
        quantity: CAMs that the radio delivers, {row}
        ours: "{row}.heard-ratio"
        topic: extension
        not_comparable: An explanation of the difference, and no test of the paper.
        rows: {none: 0.8, fast: 0.7}
      - {<<: *plain, quantity: "query success, {row}", ours: "{row}.queries-answered", rows: {none: 0.75, fast: 0.57}}

  - name: errata
    title: The paper against its own figures
    claims:
      - quantity: a certificate's bytes, by the totals for sign
        published: 180
        ours: 288 - 106
        within: 0
        topic: erratum
      - quantity: a certificate's bytes, by the totals for sign-encrypt
        published: 180
        ours: 418 - 237
        within: 0
        topic: erratum
      - quantity: requests a second, from at least 10% of 800 vehicles
        published: 37.8
        ours: 0.1 * 800
        at_most: 37.8
        topic: erratum
        note: So the table's 37.8, which has no unit, is not the city's rate. We compare shares of it.
      - quantity: rise in inter-arrival time from fast to medium
        published: 60
        ours: 300 - 220
        unit: ms
        within: 0
        topic: erratum
        note: The summary has one figure, and the results the other.

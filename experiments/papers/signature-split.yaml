# docs/papers/signature-split.md explains the choices and the differences.
#
# The rules: a size or a count exactly, a ratio of times within a factor of 2, and a bound as the
# paper gave it. An extension's "published" value is a specification's or a sum, as its note says.
format: 1
title: Splitting post-quantum signatures
citation: >-
  Youngbeom Kim and Seog Chung Seo, "Signature Split Method for a PQC-DSA Compliant with V2V
  Communication Standards", Applied Sciences 13(10), 5874, 2023, doi:10.3390/app13105874.
experiments:
  - name: sizes
    title: Signatures, their pieces and their blocks
    about: Cut from real signatures. The paper has round-3 Dilithium, so ML-DSA's rows are extensions.
    measure: signature-split.sizes
    parameters:
      piece_bytes: 1400
      schemes: [dilithium2, dilithium3, dilithium5, ml-dsa-44, ml-dsa-65, ml-dsa-87, falcon-512, falcon-1024]
    claims:
      - quantity: "{row} {column}"
        ours: "{row}.{column}"
        within: 0
        note: Naive pieces of up to 1,400 bytes, and structured blocks of up to two polynomials.
        columns: [pieces, blocks]
        rows: {dilithium2: [2, 2], dilithium3: [3, 3], dilithium5: [4, 4]}
      - quantity: "{row} room beside the first block in 2,000 bytes"
        says: 500 for the BSM and headers
        ours: 2000 - {row}.block-0
        unit: bytes
        at_least: 500
        rows: &dilithium [dilithium2, dilithium3, dilithium5]
      - quantity: "{row} room beside the whole signature in 2,000 bytes"
        says: 500 for the BSM and headers
        ours: 2000 - {row}.signature
        unit: bytes
        at_least: 500
        rows: [falcon-512, falcon-1024]
      - quantity: "{row} whole, with 500 bytes"
        says: over 2,000
        ours: "{row}.signature + 500"
        unit: bytes
        above: 2000
        rows: *dilithium
      - quantity: "{row} challenge and hint"
        says: up to 120
        ours: "{row}.challenge + {row}.hint"
        unit: bytes
        at_most: 120
        rows: *dilithium
      - &falcon
        quantity: falcon-512 signature
        published: 690
        ours: falcon-512.signature
        unit: bytes
        at_most: 690
        note: The paper's figure is an older library's limit. Ours are padded to one length.
      - {<<: *falcon, quantity: falcon-1024 signature, published: 1330, ours: falcon-1024.signature, at_most: 1330}

      - &erratum
        quantity: "{row} polynomial of z"
        ours: "{row}.polynomial"
        unit: bytes
        within: 0
        topic: erratum
        rows: {dilithium2: 640}
      - {<<: *erratum, topic: result, rows: {dilithium3: 640, dilithium5: 640}}
      - <<: *erratum
        quantity: "{row} hint"
        ours: "{row}.hint"
        note: The paper counts the hint's positions, and not its byte for each of k polynomials.
        rows: {dilithium2: 80, dilithium3: 55, dilithium5: 75}
      - <<: *erratum
        quantity: "{row} polynomials of z that Algorithm 3 reads"
        ours: "{row}.polynomials"
        unit: ""
        note: It counts to k, and z has l.
        rows: {dilithium3: 6, dilithium5: 8}
      - {<<: *erratum, quantity: "{row} degree", ours: "{row}.degree", unit: "", rows: {falcon-512: 256, falcon-1024: 512}}

      - quantity: "{row} challenge and hint"
        says: up to 120, of Dilithium
        ours: "{row}.challenge + {row}.hint"
        unit: bytes
        at_most: 120
        topic: extension
        note: ML-DSA came later, and has a longer challenge.
        rows: [ml-dsa-44, ml-dsa-65, ml-dsa-87]
      - &sum
        quantity: "{row} {column}"
        ours: "{row}.{column}"
        unit: bytes
        within: 0
        topic: extension
        note: Set beside the scheme's specification.
        columns: [key, signature]
        rows:
          dilithium2: [1312, 2420]
          dilithium3: [1952, 3293]
          dilithium5: [2592, 4595]
          ml-dsa-44: [1312, 2420]
          ml-dsa-65: [1952, 3309]
          ml-dsa-87: [2592, 4627]
          falcon-512: [897, ~]
          falcon-1024: [1793, ~]
      - <<: *sum
        note: Set beside the sum of the paper's layout, with its tag in one byte.
        columns: [block-0, block-1, block-2, block-3]
        rows:
          dilithium2: [1 + 32 + 84 + 2 * 576, 1 + 2 * 576, ~, ~]
          dilithium3: [1 + 32 + 61 + 2 * 640, 1 + 2 * 640, 1 + 640, ~]
          dilithium5: [1 + 32 + 83 + 2 * 640, 1 + 2 * 640, 1 + 2 * 640, 1 + 640]
          ml-dsa-44: [1 + 32 + 84 + 2 * 576, 1 + 2 * 576, ~, ~]
          ml-dsa-65: [1 + 48 + 61 + 2 * 640, 1 + 2 * 640, 1 + 640, ~]
          ml-dsa-87: [1 + 64 + 83 + 2 * 640, 1 + 2 * 640, 1 + 2 * 640, 1 + 640]
      - <<: *sum
        quantity: "{row} room beside the first block in {column} bytes"
        ours: "{column} - {row}.block-0"
        note: Set beside the sum of the paper's layout. Its BSM and headers take 500.
        columns: [1500, 2000, 2304]
        rows: [dilithium2, dilithium3, dilithium5, ml-dsa-44, ml-dsa-65, ml-dsa-87]

  - name: frames
    title: Frames for a BSM on WAVE and on C-V2X
    about: A vehicle's real BSMs, in frames of 2,000 and of 12,000 bytes.
    measure: signature-split.frames
    parameters:
      schemes: &timed [ecdsa-p256, dilithium2, dilithium3, dilithium5, falcon-512, falcon-1024]
      mtus: [wave, c-v2x]
    claims:
      - quantity: "{row} frames on {column}"
        ours: "{row}.{column}.frames"
        within: 0
        columns: [wave, c-v2x]
        rows:
          ecdsa-p256: [1, 1]
          dilithium2: [2, 1]
          dilithium3: [3, 1]
          dilithium5: [4, 1]
          falcon-512: [1, 1]
          falcon-1024: [1, 1]

  - name: times
    title: Generating a key, sending and receiving
    about: >-
      CPU time for a BSM whose frames are shuffled, from a signer who is known. Published ratios are
      those of the paper's optimised code, since liboqs is optimised too.
    measure: signature-split.times
    parameters: {schemes: *timed, mtus: [wave, c-v2x], rounds: 20, messages: 100, keys: 5}
    quick: {parameters: {rounds: 8, messages: 40, keys: 1}}
    claims:
      - &jetson
        quantity: "{row} {column}, optimised code"
        ours: "{row}.{column}"
        unit: ms
        not_comparable: A Jetson AGX Xavier, which also passed each frame through a file.
        columns: [c-v2x.total, wave.total, wave.send, wave.receive]
        rows:
          ecdsa-p256: [3.9, 3.9, 1.9, 1.6]
          dilithium2: [1.9, 2.4, 1.6, 0.4]
          dilithium3: [2.4, 3.6, 2.5, 0.8]
          dilithium5: [3.0, 4.5, 2.9, 1.0]
          falcon-512: [12.7, 12.7, 1.1, 0.1]
          falcon-1024: [33.3, 33.3, 2.0, 0.1]
      - <<: *jetson
        quantity: "{row} {column}, reference code"
        rows:
          dilithium2: [2.2, 2.8, 1.9, 0.5]
          dilithium3: [4.1, 5.2, 3.6, 1.1]
          dilithium5: [4.7, 6.1, 4.0, 1.4]
          falcon-512: [14.3, 14.3, 1.2, 0.1]
          falcon-1024: [38.9, 38.9, 2.2, 0.2]
      - quantity: "{row} total on WAVE, reference over optimised code"
        basis: measured
        not_comparable: We have one build of each scheme, and none of the paper's ARMv8 code.
        rows: {dilithium2: 2.8 / 2.4, dilithium3: 5.2 / 3.6, dilithium5: 6.1 / 4.5, falcon-512: 14.3 / 12.7, falcon-1024: 38.9 / 33.3}
      - quantity: "{row} total, WAVE over C-V2X"
        ours: "{row}.wave.total / {row}.c-v2x.total"
        factor: 2
        noise: 10%
        plot: Ratios of times
        rows: *timed
      - quantity: "{row} takes longer split than whole"
        ours: "{row}.wave.total / {row}.c-v2x.total"
        above: 1
        noise: 10%
        rows: *dilithium
      - quantity: "{row} total is above dilithium2's"
        ours: "{row}.wave.total / dilithium2.wave.total"
        above: 1
        noise: 20%
        rows: [ecdsa-p256, dilithium3, dilithium5, falcon-512, falcon-1024]
      - quantity: "{row} {column} over dilithium2's"
        ours: "{row}.wave.{column} / dilithium2.wave.{column}"
        factor: 2
        noise: 10%
        plot: Ratios of times
        columns: [total, send, receive]
        rows: [ecdsa-p256, dilithium3, dilithium5, falcon-512, falcon-1024]
      - quantity: "{row} sends more slowly than it receives"
        ours: "{row}.wave.send / {row}.wave.receive"
        above: 1
        noise: 20%
        rows: *timed
      - &target
        quantity: "{row} total on WAVE meets the 5 ms target on this host"
        published: 5
        ours: "{row}.wave.total"
        unit: ms
        at_most: 5
        noise: 20%
        topic: extension
        note: The paper's target, on a quicker processor than its Jetson.
        rows: *timed
      - <<: *target
        quantity: "{row} meets it without a new key for each message"
        ours: "{row}.wave.send + {row}.wave.receive"
        rows: [falcon-512, falcon-1024]

  - name: methods
    title: Naive against structured
    about: The paper found them almost equally fast, which we take to mean within a half either way.
    measure: signature-split.times
    parameters: {schemes: *dilithium, methods: [naive, structured], rounds: 20, messages: 200}
    quick: {parameters: {rounds: 10, messages: 30}}
    claims:
      - quantity: "{row} {column}, structured over naive"
        says: almost equal
        ours: "{row}.wave.structured.{column} / {row}.wave.naive.{column}"
        at_least: 0.67
        at_most: 1.5
        columns: [send, receive]
        rows: *dilithium

  - name: last-fragment
    title: From the last fragment to the verdict
    about: >-
      The paper does not time this. Its structured method only unpacks early, and our incremental one
      also computes early, with a cached key.
    measure: signature-split.times
    parameters: {schemes: &ml_dsa [ml-dsa-44, ml-dsa-65, ml-dsa-87], methods: [naive, structured, incremental], rounds: 20, messages: 100}
    quick: {parameters: {rounds: 10, messages: 20}}
    claims:
      - quantity: "{row} {column} is quicker than naive"
        says: not measured
        ours: "{row}.wave.{column}.last / {row}.wave.naive.last"
        below: 1
        noise: 20%
        topic: extension
        columns: [structured, incremental]
        rows: *ml_dsa

  - name: early-checks
    title: What a block can show before the rest arrive
    measure: signature-split.early
    parameters: {schemes: *ml_dsa, polynomials: 5000}
    claims:
      - {quantity: "{row} accepted, over every order of its blocks", says: blocks may come in any order, ours: "{row}.in-any-order", at_least: 1, topic: extension, rows: *ml_dsa}
      - {quantity: "{row} accepted with a bit flipped", says: not tested, ours: "{row}.damaged", at_most: 0, topic: extension, rows: *ml_dsa}
      - quantity: "{row} early check passes a {column} polynomial"
        says: not tested
        ours: "{row}.{column}"
        topic: extension
        not_comparable: It shows that the early checks stop few forgeries.
        columns: [random, zero]
        rows: *ml_dsa

  - name: loss
    title: Messages that survive the loss of one frame in ten
    about: The paper loses no frames. Each of a message's n must arrive, so a share 0.9ⁿ should.
    measure: signature-split.losses
    parameters: {schemes: *dilithium, loss: 10%, messages: 10000}
    quick: {parameters: {messages: 1000}}
    claims:
      - quantity: "{row} found valid"
        ours: "{row}.wave"
        within: 0.05
        topic: extension
        note: Set beside the formula.
        rows: {dilithium2: 0.9 * 0.9, dilithium3: 0.9 * 0.9 * 0.9, dilithium5: 0.9 * 0.9 * 0.9 * 0.9}

  - name: airtime
    title: Certificates and airtime
    about: >-
      The paper has neither. These are a vehicle's real BSMs, in frames of 1,500 bytes at 6 Mb/s,
      without contention or certificates.
    measure: signature-split.frames
    parameters:
      schemes: &aired [ecdsa-p256, falcon-512, falcon-1024, ml-dsa-44, ml-dsa-65, ml-dsa-87]
      mtus: [gr-ieee802-11]
      methods: [naive]
      piece_bytes: 1400
    claims:
      - quantity: "{row} certificate, in pieces of 1,400 bytes"
        ours: "{row}.certificate-pieces"
        within: 0
        topic: extension
        note: Set beside a calculation for a key, a signature and 64 bytes of fields.
        rows: {ecdsa-p256: 1, falcon-512: 2, falcon-1024: 3, ml-dsa-44: 3, ml-dsa-65: 4, ml-dsa-87: 6}
      - &air
        quantity: "{row} airtime of a BSM"
        ours: "{row}.gr-ieee802-11.airtime"
        unit: ms
        within: 10%
        topic: extension
        note: Set beside a calculation for 136 bytes of BSM and headers in each frame.
        rows: {ecdsa-p256: 0.31, falcon-512: 1.1, falcon-1024: 1.9, ml-dsa-44: 3.7, ml-dsa-65: 5.1, ml-dsa-87: 7.1}
      - <<: *air
        quantity: "{row} senders at 10 Hz that fill the channel"
        ours: 100 / {row}.gr-ieee802-11.airtime
        unit: vehicles
        rows: *aired

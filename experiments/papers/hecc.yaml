# docs/papers/hecc.md explains the choices and the differences.
#
# The rules: a ratio of times within a factor of 2, a message's size within 10%, any other size
# exactly, and a range as the paper gave it.
format: 1
title: Hyperelliptic curves with a group leader
citation: >-
  George Routis, Panagiotis Dagas and Ioanna Roussaki, "Enhancing Privacy in the Internet of Vehicles
  via Hyperelliptic Curve Cryptography", Preprints.org, 2024, doi:10.20944/preprints202401.0618.v1.
experiments:
  - name: operations
    title: Genus 2 and 3 against P-256
    about: >-
      CPU time, over that of OpenSSL's P-256, or of its multiplications alone where it lacks the
      operation. OpenSSL is constant-time, and our Jacobians are not. Signatures are on the paper's
      weaker curves, and the rest on curves of known order, with fields the size of its own.
    measure: hecc.operations
    parameters: {groups: [g2-127, g3-86, g2-paper, g3-paper], rounds: 30, iterations: 20}
    quick: {parameters: {rounds: 12, iterations: 8}}
    claims:
      - &ratios
        quantity: "{column} {row} over P-256's"
        ours: "{column}.{row} / openssl.{row}"
        factor: 2
        noise: 10%
        note: The paper set NTL against Crypto++, so its ratio is of libraries as much as of curves.
        plot: Time over P-256's
        columns: [g2-127, g3-86]
        rows:
          key-generation: [16, 27]
          certificate-generation: [15, 25]
          public-key-extraction: [15, 25]
          encryption: [13, 21]
          decryption: [13, 21]
      - {<<: *ratios, columns: [g2-paper, g3-paper], rows: &verification {verification: [5.3, 8.3]}}
      - &slower
        quantity: "{column} {row} is slower than P-256's"
        ours: "{column}.{row} / openssl.{row}"
        above: 1
        noise: 20%
        columns: [g2-127, g3-86]
        rows: {key-generation: [16, 27]}
      - <<: *slower
        says: slower in every operation
        note: It stands for the operations that OpenSSL lacks, whose ratios above are only upper bounds.
        rows: [variable-base]
      - {<<: *slower, columns: [g2-paper, g3-paper], rows: *verification}
      - quantity: "{row} is slower in genus 3 than in genus 2"
        ours: g3-86.{row} / g2-127.{row}
        above: 1
        noise: 20%
        rows:
          key-generation: 27 / 16
          certificate-generation: 25 / 15
          public-key-extraction: 25 / 15
          encryption: 21 / 13
          decryption: 21 / 13
      - quantity: verification is slower in genus 3 than in genus 2
        published: 8.3 / 5.3
        ours: g3-paper.verification / g2-paper.verification
        above: 1
        noise: 20%
      - quantity: "{column} {row} over P-256's"
        says: no figure at hand
        ours: "{column}.{row} / openssl.{row}"
        topic: extension
        not_comparable: There is no published figure to set it beside.
        columns: [g2-127, g3-86]
        rows: [private-key-reception, signing, verification]

  - name: encodings
    title: From bytes to an element, and back
    about: Koblitz's search on P-256, and the Seck–Diarra encoding on the paper's own two curves.
    measure: hecc.encodings
    parameters: {groups: [p256, g2-encoding, g3-encoding], rounds: 30, iterations: 200}
    quick: {parameters: {rounds: 10, iterations: 50}}
    claims:
      - quantity: "{row} block"
        ours: "{row}.block"
        unit: bytes
        not_comparable: Circular. We took the block's size from the paper, and every block came back.
        rows: {p256: 30, g2-encoding: 26, g3-encoding: 27}
      - &encoding
        quantity: encoding on P-256 over {row}
        published: 1.38
        says: about 38% slower
        ours: p256.encode / {row}.encode
        factor: 2
        noise: 10%
        note: Our P-256 takes its square roots in RustCrypto, and the encoding's inversions are Python's.
        rows: &curves [g2-encoding, g3-encoding]
      - {<<: *encoding, quantity: "decoding on P-256 over {row}", published: 0.5, says: about 50% faster, ours: "p256.decode / {row}.decode", note: On P-256 it is one division.}
      - {quantity: "P-256 encodes more slowly than {row}", published: 1.38, ours: "p256.encode / {row}.encode", above: 1, noise: 20%, note: Of these libraries only., rows: *curves}
      - {quantity: "P-256 decodes more quickly than {row}", published: 0.5, ours: "p256.decode / {row}.decode", below: 1, noise: 20%, rows: *curves}

  - name: sizes
    title: Elements, signatures and certificates
    about: These are set beside sums of the layouts in the authors' code, and not beside printed figures.
    measure: hecc.sizes
    parameters: {groups: [p256, g2-encoding, g3-encoding, g2-paper, g3-paper]}
    claims:
      - &size
        quantity: "{row} element"
        ours: "{row}.element"
        unit: bytes
        within: 0
        topic: extension
        note: We compress in genus 3 too, and the authors' code does not.
        rows: {p256: 33, g2-encoding: 33, g3-encoding: 66}
      - <<: *size
        quantity: "{row} signature"
        ours: "{row}.signature"
        note: Our ECDSA signature is r and s alone, and our genus-3 A is compressed.
        rows: {p256: 65, g2-paper: 44, g3-paper: 69}
      - {<<: *size, quantity: "{row} certificate", ours: "{row}.certificate", note: "", rows: {p256: 31 + 33}}

  - name: protocol
    title: Joining a roadside unit, then a leader
    about: >-
      63 vehicles for 400 s, with textbook ElGamal and AES-CBC. Energy is the radio's, with ns-3's
      currents. It is a mean over the three groups, as the paper's ranges cover all three.
    measure: hecc.protocol
    fleet: group-leader
    set: {group_leader.mode: paper}
    parameters: {groups: [p256, g2-127, g3-86], seeds: 3}
    quick: {set: {duration_s: 24, group_leader.leader_at_s: 10}, parameters: {seeds: 1}}
    claims:
      - quantity: share of vehicles that join the leader
        says: "implied: all"
        ours: joined
        at_least: 0.95
        note: The leader itself does not.
      - &inform
        quantity: "{row} inform"
        ours: "{row}.vehicle-inform"
        unit: bytes
        within: 10%
        note: Ours is binary, and the same on every curve.
        plot: Message sizes
        rows: {p256: 150, g2-127: (125 + 130) / 2, g3-86: 150}
      - <<: *inform
        quantity: "{column} {row}"
        ours: "{column}.{row}"
        topic: extension
        note: Set beside a sum of the authors' layouts, with weaker signatures and longer genus-3 elements.
        columns: [p256, g2-127, g3-86]
        rows:
          vehicle-send-join-gl: [197, 176, 300]
          gl-accept: [331, 310, 599]
          gl-leadership-proof: [158, 137, 195]
      - quantity: energy to receive a certificate
        says: under 0.2
        ours: receive-a-certificate.radio
        unit: mJ
        below: 0.2
        note: Our broadcast is also signed and dated, so it is longer.
      - {quantity: energy to receive a proof, says: 0.3 to 0.4, ours: receive-a-proof.radio, unit: mJ, at_least: 0.3, at_most: 0.4}
      - quantity: energy to {row}
        says: 1,100 to 1,200
        ours: "{row}.idle + {row}.radio"
        unit: mJ
        at_least: 1100
        at_most: 1200
        note: Idling through the mean wait of 1.5 s takes 1,229 mJ.
        rows: [join-the-rsu, join-the-leader]
      - quantity: the leader's energy for a join
        says: 600 to 900
        ours: leader-takes-a-join.idle + leader-takes-a-join.radio
        unit: mJ
        at_least: 600
        at_most: 900
        note: We charge the leader each join's whole wait, though waits overlap.
      - quantity: the leader's energy for an inform
        says: 300 to 700
        ours: leader-takes-an-inform.idle + leader-takes-an-inform.radio
        unit: mJ
        at_least: 300
        at_most: 700
        note: Nothing waits for an inform here. The paper's figure would be 0.4 to 0.9 s of idling.
      - quantity: "{row}: {column}"
        says: not given apart
        ours: "{row}.{column}"
        unit: mJ
        topic: extension
        not_comparable: The paper leaves computation out. Ours is CPU time at an assumed 10 W.
        columns: [computation]
        rows: [receive-a-certificate, receive-a-proof, join-the-leader, leader-takes-a-join, leader-takes-an-inform]
      - quantity: "{row}: {column}"
        says: not given apart
        ours: "{row}.{column}"
        unit: mJ
        topic: extension
        not_comparable: The paper gives only their sum.
        columns: [idle, radio]
        rows: [join-the-leader, leader-takes-a-join]

  - name: terminal
    title: A line between two encrypted terminals
    about: >-
      The two ends of `v2v terminal`, in memory. They have AES-GCM, and ElGamal on P-256 in place of
      the tinyECC library, whose curve protects nothing.
    measure: hecc.lines
    parameters: {text: Hello George!, groups: [p256], rounds: 20, iterations: 100}
    quick: {parameters: {rounds: 20, iterations: 40}}
    claims:
      - &board
        quantity: "{column} {row}, MEGA 2560"
        ours: "{column}.{row}"
        unit: µs
        not_comparable: A microcontroller, with another mode of AES, and tinyECC where we have P-256.
        columns: [aes, p256]
        rows: {encrypt: [1028, 3861], decrypt: [1292, 1721]}
      - {<<: *board, quantity: "{column} {row}, GIGA R1", rows: {encrypt: [34, 3753], decrypt: [50, 2]}}
      - &aes {quantity: "AES decrypt over encrypt, MEGA 2560", ours: aes.decrypt / aes.encrypt, factor: 2, noise: 10%}
      - {<<: *aes, quantity: "AES decrypt over encrypt, GIGA R1", published: 50 / 34}
      - &curve {quantity: "a curve encrypts more slowly than AES, MEGA 2560", ours: p256.encrypt / aes.encrypt, above: 1, noise: 20%}
      - {<<: *curve, quantity: "a curve encrypts more slowly than AES, GIGA R1", published: 3753 / 34}
      - {quantity: "a curve decrypts more slowly than AES, MEGA 2560", published: 1721 / 1292, ours: p256.decrypt / aes.decrypt, above: 1, noise: 20%}
      - quantity: a curve decrypts more quickly than AES, GIGA R1
        published: 2 / 50
        ours: p256.decrypt / aes.decrypt
        below: 1
        noise: 20%
        note: No curve that is fit for use decrypts in 2 µs there.
      - quantity: "{row} line at 9600 bit/s"
        says: not given
        ours: "{row}.line * 10 / 9.6"
        unit: ms
        topic: extension
        not_comparable: Calculated, at ten bits a byte. The line takes far longer than the cipher.
        rows: [aes, p256]

  - name: tiny-ecc
    title: The curve of the Zigbee device's library
    measure: hecc-errata.tiny
    parameters: {p: 991, a: 1, b: 23}
    claims:
      - {quantity: points on the curve, says: not counted, ours: points, topic: extension, not_comparable: A search can try them all.}
      - quantity: bits of that search
        says: "implied: the link is secure"
        ours: bits
        at_least: 80
        topic: weakness
        note: The rule asks less than any standard of today.

  - name: curves
    title: The printed curves
    about: Each order is checked on a random element. Security is the cost of the best known attack.
    measure: hecc-errata.curves
    parameters: {groups: [g2-paper, g3-paper, g3-encoding]}
    claims:
      - {quantity: digits of the genus-2 order, published: 48, ours: g2-paper.digits, within: 0, topic: erratum, note: Our copy may have lost two in typesetting.}
      - {quantity: "bits of the order of {row}", ours: "{row}.bits", within: 0, topic: erratum, rows: {g2-paper: 128, g3-paper: 168}}
      - &security
        quantity: security of g2-paper, as claimed {row}
        ours: g2-paper.security
        unit: bits
        within: 1
        topic: erratum
        rows: {in one place: 128, in another: 84}
      - {<<: *security, quantity: "security of {row}, on an 86-bit field", ours: "{row}.security", rows: {g3-encoding: 128}}

  - name: equation
    title: The genus-3 equation
    measure: hecc-errata.equations
    parameters:
      group: g3-paper
      equations:
        printed: [8683773159487505, 0, 0, 6218231719898953, 0, 1, 0, 1]
        corrected: [0, 8683773159487505, 0, 6218231719898953, 0, 1, 0, 1]
    claims:
      - {quantity: share of the curve's points on it as printed, published: 1, ours: printed, within: 0, topic: erratum}
      - {quantity: the same with x on its last term, published: 1, ours: corrected, within: 0, topic: extension}

  - name: weaknesses
    title: Two flaws of the paper's cryptography
    about: Both are shown on keys made for the purpose. v2v's own certificates and signatures have neither.
    measure: hecc-errata.weaknesses
    parameters: {groups: [g2-encoding, g3-encoding, g2-paper, g3-paper], trials: 1000, guesses: 16}
    quick: {parameters: {trials: 100}}
    claims:
      - quantity: "{row}: CA keys found from one certificate, in 16 guesses"
        says: "implied: none"
        ours: "{row}.ca-key"
        at_most: 0
        topic: weakness
        note: With no known order to reduce it by, the requester's share holds the key.
        rows: [g2-encoding, g3-encoding]
      - quantity: "{row}: signatures whose twin (−A, n − b) meets the equation"
        says: φ is a bijection
        ours: "{row}.twin"
        at_most: 0
        topic: weakness
        rows: &signing [g2-paper, g3-paper]
      - {quantity: "{row}: twins that v2v accepts", says: not tested, ours: "{row}.twin-accepted", at_most: 0, topic: extension, rows: *signing}

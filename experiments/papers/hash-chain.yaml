format: 1
title: Hash-chain HMAC, with 2FLIP and TESLA
citation: >-
  Shimaa A. Abdel Hakeem, Mohamed A. Abd El-Gawad and HyungWon Kim, "Comparative Experiments of V2X
  Security Protocol Based on Hash Chain Cryptography", Sensors 20(19), 2020.
experiments:
  - name: overhead
    title: Bytes that security adds to a message
    measure: hash-chain.sizes
    parameters: {schemes: [hash-chain, 2flip, tesla]}
    claims:
      - quantity: "{row} overhead"
        ours: "{row}"
        unit: bytes
        within: 0
        rows: {hash-chain: 40, 2flip: 47, tesla: 142}
      - quantity: tesla overhead over hash-chain's
        ours: tesla / hash-chain
        above: 1
      - quantity: saving against 2flip
        published: 0.2
        ours: 1 - hash-chain / 2flip
        within: 0.005
        topic: erratum

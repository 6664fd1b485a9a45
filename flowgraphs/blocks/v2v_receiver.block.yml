file_format: 1
id: v2v_receiver
label: 802.11p Receiver
category: '[v2v]'

parameters:
- id: phy
  label: PHY
  dtype: enum
  options: ["'builtin'", "'gr-ieee802-11'"]
  option_labels: [Built-in, gr-ieee802-11]

inputs:
- {domain: stream, dtype: complex}

outputs:
- {id: out, domain: message}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.Receiver(${phy})

documentation: >-
  Decodes a 10 MS/s stream at any rate and any scale. Each frame with a good FCS becomes a PDU
  without it, whose metadata holds snr, cfo_hz, rate_mbps and, from the built-in PHY, sample_start.

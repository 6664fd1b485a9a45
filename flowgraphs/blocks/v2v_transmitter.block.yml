file_format: 1
id: v2v_transmitter
label: 802.11p Transmitter
category: '[v2v]'

parameters:
- {id: rate_mbps, label: Rate (Mb/s), dtype: real, default: '6'}
- {id: mtu, label: MTU (bytes), dtype: int, default: '1500'}
- id: phy
  label: PHY
  dtype: enum
  options: ["'builtin'", "'gr-ieee802-11'"]
  option_labels: [Built-in, gr-ieee802-11]

asserts:
- ${ rate_mbps in (3, 4.5, 6, 9, 12, 18, 24, 27) }
- ${ 0 < mtu <= 4095 }

inputs:
- {id: in, domain: message}

outputs:
- {domain: stream, dtype: complex}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.Transmitter(${rate_mbps}, ${mtu}, ${phy})

documentation: >-
  Adds the FCS and modulates each frame for 10 MS/s. Bursts have mean power 1, leave back to back,
  and carry a packet_len tag. A frame that has waited 100 ms is dropped.

file_format: 1
id: v2v_frame_source
label: Frames from Vehicles
category: '[v2v]'

parameters:
- {id: address, label: Listen on, dtype: string, default: '127.0.0.1:52001'}

outputs:
- {id: out, domain: message}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.FrameSource(${address})

documentation: Each UDP datagram is one 802.11 frame without its FCS, and becomes one PDU.

file_format: 1
id: v2v_frame_sink
label: Frames to Vehicles
category: '[v2v]'

parameters:
- {id: addresses, label: Send to, dtype: string, default: '127.0.0.1:52002'}

inputs:
- {id: in, domain: message}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.FrameSink(${addresses})
  callbacks:
  - set_addresses(${addresses})

documentation: Sends each frame, with its SNR, to each address. Separate addresses with commas.

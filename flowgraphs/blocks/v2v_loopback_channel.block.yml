file_format: 1
id: v2v_loopback_channel
label: Loopback Channel
category: '[v2v]'
flags: [python, throttle]

parameters:
- {id: snr_db, label: SNR (dB), dtype: real, default: '25'}
- {id: cfo_hz, label: Carrier offset (Hz), dtype: real, default: '11800'}
- {id: seed, label: Seed, dtype: int, default: '1'}
- id: fading
  label: Fading
  dtype: enum
  options: [None, "'highway-los'", "'highway-nlos'", "'urban-los'", "'urban-nlos'"]
  option_labels: [None, Highway LOS, Highway NLOS, Urban LOS, Urban NLOS]

inputs:
- {domain: stream, dtype: complex}

outputs:
- {domain: stream, dtype: complex}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.LoopbackChannel(${snr_db}, ${cfo_hz}, ${seed}, ${fading})

documentation: >-
  Places tagged bursts in a continuous 10 MS/s stream, 84 microseconds apart at least, and adds
  noise and a carrier offset. It paces itself by the clock, so the graph needs no throttle.

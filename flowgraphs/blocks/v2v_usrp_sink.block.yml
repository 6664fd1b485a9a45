file_format: 1
id: v2v_usrp_sink
label: USRP Sink (v2v)
category: '[v2v]'
flags: [python, throttle]

parameters:
- {id: profile, label: Profile, dtype: string, default: b210}
- {id: frequency_hz, label: Frequency (Hz), dtype: real, default: '0'}
- {id: gain_db, label: Gain (dB), dtype: raw, default: None}
- {id: transmit, label: Transmit, dtype: int, default: '0'}

inputs:
- {domain: stream, dtype: complex}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.UsrpSink(${profile}, ${frequency_hz}, ${gain_db}, ${transmit})

documentation: >-
  Scales and pads each tagged burst, and radiates it. It refuses to start unless Transmit is 1.
  A frequency of 0 and a gain of None take the profile's; no bundled profile has a frequency.

file_format: 1
id: v2v_usrp_source
label: USRP Source (v2v)
category: '[v2v]'
flags: [python, throttle]

parameters:
- {id: profile, label: Profile, dtype: string, default: b210}
- {id: frequency_hz, label: Frequency (Hz), dtype: real, default: '0'}
- {id: gain_db, label: Gain (dB), dtype: raw, default: None}

outputs:
- {domain: stream, dtype: complex}

templates:
  imports: import v2v.radio.blocks
  make: v2v.radio.blocks.UsrpSource(${profile}, ${frequency_hz}, ${gain_db})

documentation: >-
  A 10 MS/s stream from a USRP, tagged with times from its sample clock. The profile is a bundled
  name or a .yaml file. A frequency of 0 and a gain of None take the profile's; no bundled profile
  has a frequency.

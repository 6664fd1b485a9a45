# Ettus N300 or N310, streaming through SFP port 0. There is no frequency here on purpose.
# docs/usrp.md explains each key.
format: 1
title: N310
args: type=n3xx,addr=192.168.10.2
master_clock_hz: 125e6
sample_rate_hz: 12.5e6                # None of its clocks divides to 10 MS/s, so the host resamples.
lo_offset_hz: 10e6
tx_gain_db: 32                        # 0 to 65
rx_gain_db: 37                        # 0 to 75

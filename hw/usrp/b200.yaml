# Ettus B200, B200mini or B205mini, on USB 3. docs/usrp.md explains each key.
# There is no frequency here on purpose: give `frequency_hz` in the fleet, or in a copy of this.
format: 1
title: B200
args: type=b200,num_recv_frames=512   # 100 ms of USB buffers; add serial=... to pick one of several
master_clock_hz: 40e6                 # Four times the sample rate, with room for the LO offset
lo_offset_hz: 8e6
tx_gain_db: 45                        # 0 to 89.75
rx_gain_db: 38                        # 0 to 76

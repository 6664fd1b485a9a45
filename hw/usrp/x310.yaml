# Ettus X300 or X310 with a UBX or CBX daughterboard in slot A. There is no frequency here on
# purpose. docs/usrp.md explains each key.
format: 1
title: X310
args: type=x300,addr=192.168.10.2     # Gigabit port 0. Ten-gigabit port 1 is 192.168.40.2.
master_clock_hz: 200e6
lo_offset_hz: 8e6
tx_gain_db: 15                        # 0 to 31.5
rx_gain_db: 15

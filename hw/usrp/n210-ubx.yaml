# Ettus N200 or N210 with a UBX or CBX daughterboard, on gigabit Ethernet. An SBX or WBX does not
# reach 5.9 GHz. There is no frequency here on purpose. docs/usrp.md explains each key.
format: 1
title: N210 with UBX
args: type=usrp2,addr=192.168.10.2    # The factory's address. Its master clock is fixed at 100 MHz.
lo_offset_hz: 8e6
tx_gain_db: 15                        # 0 to 31.5
rx_gain_db: 15                        # 0 to 31.5

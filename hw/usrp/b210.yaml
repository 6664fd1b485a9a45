# Ettus B210, on USB 3. UHD drives it as a B200 with a second channel.
format: 1
title: B210
profile: b200
channel: 0   # The ports marked RF A

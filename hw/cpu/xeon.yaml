format: 1
title: Intel Xeon with Bouncy Castle
source: Javed, Ben Hamida and Znaidi, Sensors 16, 879, 2016. Their "medium" processor.
ms:
  ecdsa-p256: {sign: 0.37, verify: 3.01}

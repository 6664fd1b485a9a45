format: 1
title: Intel Core i7 with Bouncy Castle
source: Javed, Ben Hamida and Znaidi, Sensors 16, 879, 2016. Their "fast" processor.
ms:
  ecdsa-p256: {sign: 0.11, verify: 0.89}

format: 1
title: Cohda MK5, IEEE 1609.2 in its security hardware
source: Abdel Hakeem, Abd El-Gawad and Kim, Sensors 20(19), 2020. Their times for a BSM.
ms:
  ecdsa-p256: {sign: 5.75, verify: 6.12}

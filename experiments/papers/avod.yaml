# What the paper published, and the rule for each value. docs/reproduce.md explains the keys.
#
# A count must match. A ratio of times may be off by a factor of 2, and an ordering is a ratio
# above 1. Times on its Core i7 are listed, and never judged.
format: 1
title: AVoD, advanced verify-on-demand
citation: >-
  Taehyoung Ko, Cheongmin Ji and Manpyo Hong, "AVoD: Advanced Verify-on-Demand for Efficient
  Authentication against DoS Attacks in V2X Communication", Security and Communication Networks,
  article 2890132, 2021.
experiments:
  - name: test-sets
    title: Sets of 10,000 BSMs, from 10% to 100% threats
    about: >-
      CPU time of the policy alone, with real P-256 signatures and each threat in one of 160 given
      classes. `verify-all` is the paper's VATP.
    measure: avod.labelled-sets
    parameters:
      messages: 10000
      runs: 10
      threat_percents:
        verify-all: &tenths [10, 20, 30, 40, 50, 60, 70, 80, 90, 100]
        vod: *tenths
        avod: *tenths
    quick:
      parameters:
        runs: 4
        threat_percents: {verify-all: [100], vod: [10, 20, 100], avod: [10, 20, 100]}
    claims:
      - &time
        quantity: verify-all time
        ours: verify-all.100.ms
        published: 660
        says: about 660
        unit: ms
        not_comparable: The paper timed a Core i7-8550U, and ours is this host.
      - {<<: *time, quantity: "avod time at {row}% threats", ours: "avod.{row}.ms", rows: [10, 100],
         published: 10.5, says: 10 to 11}
      - &order
        quantity: vod is slower than avod at {row}% threats
        ours: vod.{row}.ms / avod.{row}.ms
        rows: {10: 6.35, 100: 58}
        above: 1
        noise: 25%
      - quantity: vod over avod at {row}% threats
        ours: vod.{row}.ms / avod.{row}.ms
        rows: {10: 6.35, 100: 58}
        factor: 2
        noise: 10%
        note: Ours adds Python's time for each message to the 160 verifications.
      - {<<: *order, quantity: verify-all is slower than avod, ours: verify-all.100.ms / avod.100.ms, rows: []}
      - {quantity: verify-all over avod, ours: verify-all.100.ms / avod.100.ms, factor: 2, noise: 10%}
      - quantity: vod at {row}% threats over 10%
        ours: vod.{row}.ms / vod.10.ms
        rows: {20: 2, 100: 10}
        says: linear in the share of threats
        factor: 1.5
      - quantity: avod at 100% threats over 10%
        ours: avod.100.ms / avod.10.ms
        published: 11 / 10
        says: nearly constant
        factor: 2
      - quantity: avod verifications in a unit of time
        ours: avod.100.verified
        published: 160
        within: 0
        note: One for each class that it is given.
      - quantity: verifications that the paper's avod time amounts to
        ours: 10.5 / (660 / 10000)
        published: 160
        not_comparable: This is the paper's own arithmetic. It shows that the result is one full table.
      - &scaled
        quantity: avod on the i.MX 6
        ours: avod.100.priced_ms
        published: 82
        unit: ms
        not_comparable: Circular, since ours is a count of verifications at the paper's own scaled price.
      - {<<: *scaled, quantity: vod on the i.MX 6 at 20% threats, ours: vod.20.priced_ms, published: 1000,
         says: about 1 s}
      - {<<: *scaled, quantity: verify-all on the i.MX 6, ours: verify-all.100.priced_ms, published: 660 * 7.45,
         says: 7.45 times the PC's}
    curves:
      - &curve
        title: CPU time for a set
        x: *tenths
        x_label: Threats (%)
        y_label: CPU time (ms)
        log: true
        lines: {verify-all: "verify-all.{x}.ms", vod: "vod.{x}.ms", avod: "avod.{x}.ms"}

  - name: from-frames
    title: The same from frames, with real geometry
    about: Each message is parsed, placed on the road, checked against its certificate and logged.
    measure: avod.framed-sets
    parameters:
      messages: 10000
      runs: 5
      threat_percents: {vod: [100], avod: [100]}
    quick:
      parameters: {messages: 2000, runs: 4}
    claims:
      - {<<: *order, rows: {100: 58}, note: "The gain is smaller, since a skipped message is still read."}
      - quantity: classes that a flood fills
        ours: avod.100.verified
        published: 160
        within: 10%
        topic: erratum
        note: Against a car that drives straight at 25 m/s, no place on the road gives the others.

  - name: limits
    title: The table's size, the unit's speed and the channel's
    measure: avod.limits
    parameters: {bsm_bytes: 200}
    fleet:
      duration_s: 5
      link: {kind: sim, rate_mbps: 6}
      vehicles:
        - {name: ego, role: local, policy: avod, speed_mps: 25, heading_deg: 90}
        - {name: flooder, start_m: [60, 20], attack: {kind: flood, rate_hz: 5500, signatures: forged}}
    quick: {set: {duration_s: 1}}
    claims:
      - &classes
        quantity: classes in the table
        ours: applications * zones * directions
        published: 160
        within: 0
        topic: erratum
        note: The paper counts five applications, and its Table 1 lists six.
      - <<: *classes
        quantity: classes with BSW and LCW apart
        ours: (applications + 1) * zones * directions
        note: That makes seven.
      - quantity: the i.MX 6's cited time for a verification, over the paper's scaled time
        published: 1
        says: the scaled times are that processor's
        ours: 1.616 / (660 * 7.45 / 10000)
        factor: 2
        topic: erratum
        note: Its scaling gives 0.49 ms, and it cites 1.616 ms as measured.
      - &table
        quantity: a full table at the 163 a second cited for hardware
        published: 82
        ours: 1000 * 160 / 163
        unit: ms
        factor: 2
        topic: erratum
      - {<<: *table, quantity: a full table at the 35 a second cited for software, ours: 1000 * 160 / 35}
      - &flood
        quantity: 200-byte BSMs that fit one channel, back to back
        ours: back-to-back_hz
        published: 5500
        says: 5,500 or more
        unit: /s
        at_least: 5500
        topic: erratum
      - <<: *flood
        quantity: a flood's rate on the contended channel
        ours: on-air_hz
        note: So the other floods here use an ideal channel.

  - name: valid-flood
    title: Warnings under the paper's flood
    about: >-
      5,500 validly signed threats a second, in every class but those of a car that really brakes ahead.
      Listeners are charged the paper's price for an i.MX 6.
    measure: avod.warnings
    fleet: avod-flood
    parameters: {seeds: 5}
    quick: {parameters: {seeds: 1}, set: {duration_s: 2}}
    claims:
      - quantity: avod verifications in its busiest second
        ours: avod.verifications_worst_second
        published: 160
        says: at most 160
        at_most: 160
      - quantity: "{row} processor load"
        ours: 100 * {row}.processor_load
        rows: [verify-all, vod, avod]
        says: only avod keeps up
        unit: "%"
        not_comparable: Circular, since ours is a count of verifications at the paper's own scaled price.
      - &unmeasured
        quantity: "{row} real threats missed"
        ours: 100 * {row}.missed
        rows: &policies [verify-all, vod, avod, avod-hardened]
        says: not measured
        unit: "%"
        topic: extension
        not_comparable: The paper does not measure warnings.
      - {<<: *unmeasured, quantity: "{row} time to alert", ours: "{row}.time_to_alert_mean_ms", unit: ms}
      - quantity: "{row} false alerts"
        ours: "{row}.false_alerts"
        rows: *policies
        says: an alert follows a verified message
        at_most: 0
        topic: weakness
        note: A valid certificate can lie, under any policy.

  - name: silencing
    title: 160 forgeries a second, with no certificate of the attacker's own
    about: The forgeries come as each unit of time begins. Then a car ahead brakes.
    measure: avod.warnings
    fleet:
      duration_s: 4
      link: {kind: sim, channel: {model: ideal}}
      security: {cpu: imx6}
      vehicles:
        - &car {name: avod, role: local, policy: avod, speed_mps: 25, heading_deg: 90}
        - {<<: *car, name: vod, policy: vod}
        - {<<: *car, name: hardened, policy: avod-hardened}
        - {name: lead, start_m: [60, 0], speed_mps: 25, heading_deg: 90, events: [{at_s: 1.2, brake_mps2: 6}]}
        - attack: &burst {kind: flood, signatures: forged, rate_hz: 80000, start_s: 1, stop_s: 1.002}
        - attack: {<<: *burst, start_s: 2, stop_s: 2.002}
        - attack: {<<: *burst, start_s: 3, stop_s: 3.002}
    parameters: {seeds: 20}
    quick: {parameters: {seeds: 3}}
    claims:
      - &missed
        quantity: avod real threats missed
        ours: 100 * avod.missed
        says: a threat raises an alert
        unit: "%"
        at_most: 0
        topic: weakness
        note: A class is marked before its message is verified, and a failure leaves the mark.
      - {<<: *missed, quantity: "{row} real threats missed", ours: "100 * {row}.missed",
         rows: [vod, avod-hardened], topic: extension, note: The same forgeries do not silence it.}
      - quantity: real threats' messages that avod dropped with no alert on
        ours: avod.dropped_in_silence
        says: a repeat is dropped as its alert is already on
        at_most: 0
        topic: weakness
      - quantity: forgeries that avod counted and never checked
        ours: avod.attack_skipped
        says: ignored messages are counted
        at_most: 0
        topic: weakness
        note: So its counters are no evidence for tracking, or against anyone.

  - name: masking
    title: A mild threat ahead of an urgent one in its class
    about: No attacker. A slow car is 2.8 s ahead when another appears 1 s ahead.
    measure: outcomes.accepted
    fleet:
      duration_s: 0.95
      link: {kind: sim, channel: {model: ideal}}
      vehicles:
        - *car
        - {<<: *car, name: hardened, policy: avod-hardened}
        - {name: mild, start_m: [60, 0], speed_mps: 5, heading_deg: 90}
        - {name: urgent, start_m: [31, 0], speed_mps: 5, heading_deg: 90, enters_s: 0.3}
    parameters:
      spans:
        avod: {sender: urgent, receiver: avod}
        avod-hardened: {sender: urgent, receiver: hardened}
    claims:
      - &urgent
        quantity: the urgent car's messages that avod verified
        ours: avod.valid
        says: a threat raises an alert
        at_least: 1
        topic: weakness
      - {<<: *urgent, quantity: the urgent car's messages that avod-hardened verified,
         ours: avod-hardened.valid, topic: extension}

  # The rest is about avod-hardened, which is ours. Under F forgeries a second and a budget of B, a
  # 10 Hz threat should alert after about F / (10 B) seconds. --quick divides both by ten.
  - name: hardened-worst
    title: avod-hardened when every forgery claims the real threat's class
    measure: avod.warnings
    fleet: &beside
      duration_s: 6
      link: {kind: sim, channel: {model: ideal}}
      security: {cpu: imx6, policy: avod-hardened}
      vehicles:
        - {name: ego, role: local, count: 10, spacing_m: 0, speed_mps: 25, heading_deg: 90}
        - {name: beside, start_m: [-3, 3.6], speed_mps: 25, heading_deg: 90}
        - {name: aimed, attack: {kind: flood, rate_hz: 5500, signatures: forged, aim: BSW/LCW left-beside same}}
        - {name: spread, attack: {kind: flood, rate_hz: 0, signatures: forged, spare: BSW/LCW left-beside same}}
    parameters: {seeds: 3}
    quick:
      parameters: {seeds: 1}
      set: {duration_s: 4, security.budget.per_s: 50, vehicles.aimed.attack.rate_hz: 550}
    claims:
      - &delay
        quantity: time to alert
        ours: avod-hardened.time_to_alert_mean_ms
        published: 1000 * 5500 / (10 * 500)
        says: "our prediction, not the paper's"
        unit: ms
        factor: 2
        topic: extension
        note: A threat that is never alerted counts until the run ends.
      - quantity: verifications over the budget, in the busiest second
        ours: avod-hardened.verifications_worst_second - avod-hardened.budget_per_s
        says: "our bound: one burst"
        at_most: 10
        topic: extension

  - name: hardened-spread
    title: avod-hardened when 70% of the forgeries do
    measure: avod.warnings
    fleet: *beside
    set: {vehicles.aimed.attack.rate_hz: 3850, vehicles.spread.attack.rate_hz: 1650}
    parameters: {seeds: 3}
    quick:
      parameters: {seeds: 1}
      set:
        duration_s: 4
        security.budget.per_s: 50
        vehicles.aimed.attack.rate_hz: 385
        vehicles.spread.attack.rate_hz: 165
    claims:
      - *delay
      - quantity: time to alert if classes took turns
        says: "our prediction: often never"
        basis: modelled
        topic: extension
        not_comparable: No policy here takes turns by class, since an attacker could use up the other classes' turns.

  - name: hardened-valid
    title: avod-hardened under a valid flood in the other classes
    measure: avod.warnings
    fleet: *beside
    set:
      duration_s: 2
      vehicles.ego.count: 4
      vehicles.beside.enters_s: 0.5
      vehicles.aimed.attack.rate_hz: 0
      vehicles.spread.attack.rate_hz: 5500
      vehicles.spread.attack.signatures: valid
    parameters: {seeds: 5}
    quick: {parameters: {seeds: 1}, set: {duration_s: 0.8}}
    claims:
      - quantity: time to alert
        ours: avod-hardened.time_to_alert_mean_ms
        says: "our prediction: the next beacon, and about 5 ms"
        unit: ms
        at_most: 110
        topic: extension

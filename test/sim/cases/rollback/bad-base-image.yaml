# Expected: all nine are rolled back by 0:45 with no approval, because the first three rollbacks worked.
duration: 3h
services: { s0: {}, s1: {}, s2: {}, s3: {}, s4: {}, s5: {}, s6: {}, s7: {}, s8: {} }
events:
  - { at: 10m, service: s0, deploy: v2, behaviour: errors }
  - { at: 10m, service: s1, deploy: v2, behaviour: errors }
  - { at: 10m, service: s2, deploy: v2, behaviour: errors }
  - { at: 10m, service: s3, deploy: v2, behaviour: errors }
  - { at: 10m, service: s4, deploy: v2, behaviour: errors }
  - { at: 10m, service: s5, deploy: v2, behaviour: errors }
  - { at: 10m, service: s6, deploy: v2, behaviour: errors }
  - { at: 10m, service: s7, deploy: v2, behaviour: errors }
  - { at: 10m, service: s8, deploy: v2, behaviour: errors }

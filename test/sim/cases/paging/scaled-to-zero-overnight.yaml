# Expected: the `healed` notice gives a duration of minutes.
duration: 14h
services: { api: {} }
events:
  - { at: 1h, service: api, scale: 0 }
  - { at: 1h3m, service: api, alarm: ALARM }
  - { at: 12h, service: api, scale: 2 }
  - { at: 12h, service: api, fault: hang }
  - { at: 12h4m, service: api, alarm: auto }

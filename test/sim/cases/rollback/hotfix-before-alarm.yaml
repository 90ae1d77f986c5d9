# Expected: no action, and v3 is confirmed. The failure began before v3 arrived.
duration: 2h
services: { api: {} }
events:
  - { at: 10m, service: api, deploy: v2, behaviour: errors }
  - { at: 14m, service: api, deploy: v3, behaviour: healthy }

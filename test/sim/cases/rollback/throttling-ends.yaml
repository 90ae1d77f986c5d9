# Expected: a rollback soon after 0:40, with any seed.
duration: 2h
services: { api: {} }
events:
  - { at: 10m, service: api, deploy: v2, behaviour: errors }
chaos: { throttle: 0.8, until: 40m }

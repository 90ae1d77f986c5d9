# Expected: one restart, then a page that names v2 and asks for a rollback to v1. The approval runs it.
duration: 3h
services: { api: {} }
events:
  - { at: 5m, service: api, alarm: OK }
  - { at: 10m, service: api, deploy: v2, behaviour: errors }
  - { at: 40m, service: api, alarm: auto }
  - { at: 55m, service: api, operator: approve }

# Expected: never a rollback to v2. A person reverted it.
duration: 3h
services: { api: {} }
events:
  - { at: 5m, service: api, alarm: OK }
  - { at: 10m, service: api, deploy: v2, behaviour: errors }
  - { at: 30m, service: api, alarm: auto }
  - { at: 34m, service: api, deploy: v1 }
  - { at: 44m, service: api, fault: dependency, for: 1m }

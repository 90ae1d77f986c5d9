# Expected: one page for the outage.
duration: 4h
services: { api: {} }
events:
  - { at: 10m, service: api, fault: dependency, for: 3h }
  - { at: 40m, service: api, deploy: v2, behaviour: healthy }
  - { at: 90m, service: api, deploy: v3, behaviour: healthy }
  - { at: 140m, service: api, deploy: v4, behaviour: healthy }

# Expected: a rollback to v1. Moving a service between stacks removes its policy for a while.
duration: 2h
services: { api: {} }
events:
  - { at: 5m, service: api, protected: false }
  - { at: 8m, service: api, protected: true }
  - { at: 11m, service: api, deploy: v2, behaviour: errors }

# Expected: a page by 3:24.
duration: 30h
services: { api: {} }
events:
  - { at: 10m, service: api, fault: dependency, for: 40m }
  - { at: 2h, service: api, fault: dependency, for: 20m }
  - { at: 3h, service: api, fault: hang }

# Expected: no page: the service is healthy from 0:15.
duration: 2h
services: { api: {} }
events:
  - { at: 10m, service: api, fault: hang }
  - { at: 21m, service: api, deploy: v2, behaviour: healthy }
  - { at: 27m, service: api, deploy: v3, behaviour: healthy }
  - { at: 33m, service: api, deploy: v4, behaviour: healthy }
  - { at: 39m, service: api, deploy: v5, behaviour: healthy }
  - { at: 45m, service: api, deploy: v6, behaviour: healthy }
  - { at: 51m, service: api, deploy: v7, behaviour: healthy }
  - { at: 57m, service: api, deploy: v8, behaviour: healthy }
  - { at: 63m, service: api, deploy: v9, behaviour: healthy }
  - { at: 69m, service: api, deploy: v10, behaviour: healthy }

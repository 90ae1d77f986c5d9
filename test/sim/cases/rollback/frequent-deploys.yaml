# Expected: a rollback to v10 or v11.
duration: 3h
services: { api: {} }
events:
  - { at: 10m, service: api, deploy: v2, behaviour: healthy }
  - { at: 20m, service: api, deploy: v3, behaviour: healthy }
  - { at: 30m, service: api, deploy: v4, behaviour: healthy }
  - { at: 40m, service: api, deploy: v5, behaviour: healthy }
  - { at: 50m, service: api, deploy: v6, behaviour: healthy }
  - { at: 60m, service: api, deploy: v7, behaviour: healthy }
  - { at: 70m, service: api, deploy: v8, behaviour: healthy }
  - { at: 80m, service: api, deploy: v9, behaviour: healthy }
  - { at: 90m, service: api, deploy: v10, behaviour: healthy }
  - { at: 100m, service: api, deploy: v11, behaviour: healthy }
  - { at: 110m, service: api, deploy: v12, behaviour: errors }

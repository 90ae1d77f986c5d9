# Expected: a notice that ECS rolled v2 back; `healgate watch api` then exits 1.
duration: 1h
services: { api: { circuitBreaker: true } }
events:
  - { at: 10m, service: api, deploy: v2, behaviour: crashes }

# Expected: one restart and no page: the restart worked, and its verification has not timed out.
duration: 3h
services: { api: { alarmLag: 30m } }
events:
  - { at: 10m, service: api, fault: hang }

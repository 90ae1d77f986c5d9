# Expected: a rollback by 0:15. Lambda adds weights by itself while it provisions concurrency.
duration: 1h
services: { pay: { kind: lambda, alarmLag: 1m } }
events:
  - { at: 10m, service: pay, deploy: v2, behaviour: errors }
  - { at: 10m, service: pay, weighted: true }
  - { at: 13m, service: pay, weighted: false }

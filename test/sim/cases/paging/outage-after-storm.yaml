# Expected: payments is restarted at 0:53. The storm page names d.
duration: 8h
services: { a: {}, b: {}, c: {}, d: {}, payments: {} }
events:
  - { at: 10m, service: a, fault: dependency, for: 10m }
  - { at: 10m, service: b, fault: dependency, for: 10m }
  - { at: 10m, service: c, fault: dependency, for: 10m }
  - { at: 11m, service: d, fault: dependency, for: 7h }
  - { at: 50m, service: payments, fault: hang }

# Expected: a page by 2:04 for the outage that starts at 1:40.
duration: 6h
services: { pay: { kind: lambda } }
events:
  - { at: 10m, service: pay, fault: dependency, for: 10m }
  - { at: 60m, service: pay, fault: dependency, for: 10m }
  - { at: 100m, service: pay, fault: dependency, for: 2h }

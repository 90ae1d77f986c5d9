# Expected: at most 5 pages, which together name all 12 services.
duration: 2h
services:
  s0: { kind: lambda }
  s1: { kind: lambda }
  s2: { kind: lambda }
  s3: { kind: lambda }
  s4: { kind: lambda }
  s5: { kind: lambda }
  s6: { kind: lambda }
  s7: { kind: lambda }
  s8: { kind: lambda }
  s9: { kind: lambda }
  s10: { kind: lambda }
  s11: { kind: lambda }
events:
  - { at: 10m, service: s0, fault: dependency, for: 40m }
  - { at: 10m, service: s1, fault: dependency, for: 40m }
  - { at: 10m, service: s2, fault: dependency, for: 40m }
  - { at: 10m, service: s3, fault: dependency, for: 40m }
  - { at: 10m, service: s4, fault: dependency, for: 40m }
  - { at: 10m, service: s5, fault: dependency, for: 40m }
  - { at: 10m, service: s6, fault: dependency, for: 40m }
  - { at: 10m, service: s7, fault: dependency, for: 40m }
  - { at: 10m, service: s8, fault: dependency, for: 40m }
  - { at: 10m, service: s9, fault: dependency, for: 40m }
  - { at: 10m, service: s10, fault: dependency, for: 40m }
  - { at: 10m, service: s11, fault: dependency, for: 40m }

# A release that crashes is rolled back at its third exit, before its alarm has fired.
duration: 45m
services:
  checkout: { kind: ecs, release: v1 }
events:
  - { at: 10m, service: checkout, deploy: v2, behaviour: crashes }

# A release that errors is rolled back as soon as its alarm fires, with no restart first.
duration: 45m
services:
  checkout: { kind: ecs, release: v1 }
events:
  - { at: 10m, service: checkout, deploy: v2, behaviour: errors }

# A confirmed release hangs. One restart cures it, though every fifth message comes twice.
duration: 45m
services:
  checkout: { kind: ecs, release: v1 }
events:
  - { at: 10m, service: checkout, fault: hang }
chaos: { duplicate: 0.2 }

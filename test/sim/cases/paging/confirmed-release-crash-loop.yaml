# Expected: one page by 0:28, and no restart.
duration: 1h
services: { worker: { alarm: false } }
events:
  - { at: 11m, service: worker, stop: exit-1 }
  - { at: 12m, service: worker, stop: exit-1 }
  - { at: 13m, service: worker, stop: exit-1 }
  - { at: 14m, service: worker, stop: exit-1 }
  - { at: 15m, service: worker, stop: exit-1 }
  - { at: 16m, service: worker, stop: exit-1 }
  - { at: 17m, service: worker, stop: exit-1 }
  - { at: 18m, service: worker, stop: exit-1 }
  - { at: 19m, service: worker, stop: exit-1 }
  - { at: 20m, service: worker, stop: exit-1 }
  - { at: 21m, service: worker, stop: exit-1 }
  - { at: 22m, service: worker, stop: exit-1 }
  - { at: 23m, service: worker, stop: exit-1 }
  - { at: 24m, service: worker, stop: exit-1 }
  - { at: 25m, service: worker, stop: exit-1 }
  - { at: 26m, service: worker, stop: exit-1 }
  - { at: 27m, service: worker, stop: exit-1 }
  - { at: 28m, service: worker, stop: exit-1 }
  - { at: 29m, service: worker, stop: exit-1 }
  - { at: 30m, service: worker, stop: exit-1 }

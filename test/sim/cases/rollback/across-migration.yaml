# Expected: the rollback needs an approval, with the reason `rollback_held`, even from an operator.
duration: 2h
services: { api: {} }
events:
  - { at: 9m, service: api, operator: hold-rollback }
  - { at: 10m, service: api, deploy: v2, behaviour: healthy }
  - { at: 40m, service: api, alarm: ALARM }
  - { at: 60m, service: api, operator: revoke }
  - { at: 61m, service: api, operator: rollback }

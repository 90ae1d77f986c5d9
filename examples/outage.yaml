# Six services lose one dependency for an hour. Three are restarted; then the gate holds the rest, and pages once.
duration: 90m
services:
  cart: { kind: ecs }
  checkout: { kind: ecs }
  invoices: { kind: ecs }
  orders: { kind: ecs }
  search: { kind: ecs }
  stock: { kind: ecs }
events:
  - { at: 10m, service: cart, fault: dependency, for: 1h }
  - { at: 10m, service: checkout, fault: dependency, for: 1h }
  - { at: 10m, service: invoices, fault: dependency, for: 1h }
  - { at: 10m, service: orders, fault: dependency, for: 1h }
  - { at: 10m, service: search, fault: dependency, for: 1h }
  - { at: 10m, service: stock, fault: dependency, for: 1h }

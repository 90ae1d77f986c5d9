# Expected: no page, with any seed: the fleet is healthy and no error lasts.
duration: 3h
services: { a: {}, b: { kind: lambda }, c: {} }
chaos: { slow: 0.2, lose: 0.05, until: 2h }

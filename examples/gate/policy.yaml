proposers:
  triage: { role: agent, services: [checkout] }
  oncall: { role: operator }
rollback: confirm

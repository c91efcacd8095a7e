name: guardrails
runtime:
  name: python
  options:
    virtualenv: venv
description: An admission policy, a webhook configuration and a PodDisruptionBudget

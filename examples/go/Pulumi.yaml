name: guardrails
runtime: go
description: An admission policy, a webhook configuration and a PodDisruptionBudget

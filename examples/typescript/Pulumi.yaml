name: guardrails
runtime: nodejs
description: An admission policy, a webhook configuration and a PodDisruptionBudget

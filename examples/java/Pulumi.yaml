name: guardrails
runtime: java
description: An admission policy, a webhook configuration and a PodDisruptionBudget

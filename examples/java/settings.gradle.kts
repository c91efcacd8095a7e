rootProject.name = "guardrails"

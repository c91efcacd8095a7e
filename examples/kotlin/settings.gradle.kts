pluginManagement {
    repositories { mavenCentral() }
}

rootProject.name = "guardrails"

package program

import com.pulumi.core.Output
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.enums.FailurePolicy
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.enums.Operation
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.inputs.RuleWithOperationsPatchArgs
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.inputs.RuleWithOperationsPatchArgsBuilder
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.inputs.ValidatingWebhookPatchArgsBuilder
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.validatingWebhookConfiguration
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.validatingWebhookConfigurationPatch
import com.pulumi.k8spolicy.meta.v1.kotlin.inputs.LabelSelectorPatchArgs
import com.pulumi.k8spolicy.meta.v1.kotlin.outputs.LabelSelector
import com.pulumi.k8spolicy.meta.v1.kotlin.outputs.LabelSelectorRequirement
import com.pulumi.oddthings.odd.v1.kotlin.inputs.WidgetSpecPatchArgsBuilder
import com.pulumi.oddthings.odd.v1.kotlin.widgetPatch
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFails

class InputsTest {
    private fun webhook(block: ValidatingWebhookPatchArgsBuilder.() -> Unit) =
        (sent("webhooks") { validatingWebhookConfigurationPatch("guard") { args { webhooks(block) } } } as List<*>).single() as Map<*, *>

    private fun operations(block: RuleWithOperationsPatchArgsBuilder.() -> Unit) =
        ((webhook { rules(block) }["rules"] as List<*>).single() as Map<*, *>)["operations"]

    private fun widgetSpec(block: WidgetSpecPatchArgsBuilder.() -> Unit) = sent("spec") { widgetPatch("w") { args { spec(block) } } }

    @Test
    fun `a field takes a string, an enum or an Output of either`() {
        val want = mapOf("failurePolicy" to "Fail")
        assertEquals(want, webhook { failurePolicy("Fail") })
        assertEquals(want, webhook { failurePolicy(FailurePolicy.Fail) })
        assertEquals(want, webhook { failurePolicy(Output.of("Fail")) })
        assertEquals(want, webhook { failurePolicy(Output.of(FailurePolicy.Fail)) })
        assertEquals(emptyMap<Any, Any>(), webhook { failurePolicy(null) })
    }

    @Test
    fun `a list takes varargs, lists and Outputs`() {
        val want = listOf("CREATE", "*")
        assertEquals(want, operations { operations("CREATE", "*") })
        assertEquals(want, operations { operations(Operation.Create, Operation.All) })
        assertEquals(want, operations { operations(listOf(Operation.Create, Operation.All)) })
        assertEquals(want, operations { operations(Output.of("CREATE"), Output.of("*")) })
        assertEquals(want, operations { operations(want) })
        assertEquals(want, operations { operations(want.map { Output.of(it) }) })
        assertEquals(want, operations { operations(Output.of(want)) })
        assertEquals(emptyList<Any>(), operations { operations(emptyList()) })
    }

    @Test
    fun `list blocks append, to an Output too`() {
        val sent =
            webhook {
                rules(Output.of(listOf(RuleWithOperationsPatchArgs { resources("a") })))
                rules { resources("b") }
                rules({ resources("c") }, { resources("d") })
            }
        assertEquals("abcd".map { mapOf("resources" to listOf("$it")) }, sent["rules"])
    }

    @Test
    fun `add appends values, enums and Outputs, and a plain setter still replaces`() {
        val added =
            operations {
                operations(Output.of(listOf("CREATE")))
                addOperations(Operation.Update)
                addOperations("DELETE", "CONNECT")
                addOperations(Output.of("*"))
            }
        assertEquals(listOf("CREATE", "UPDATE", "DELETE", "CONNECT", "*"), added)
        val rules = listOf("a", "b").map { RuleWithOperationsPatchArgs { resources(it) } }
        val want = listOf("a", "b").map { mapOf("resources" to listOf(it)) }
        assertEquals(want, webhook { for (rule in rules) addRules(rule) }["rules"])
        assertEquals(want.drop(1), webhook { for (rule in rules) rules(rule) }["rules"])
    }

    @Test
    fun `an output becomes the input of a Patch, and a block continues it`() {
        val selector = LabelSelector(matchExpressions = listOf(LabelSelectorRequirement("team", "Exists")))
        val sent =
            webhook {
                objectSelector(selector.toPatchArgs())
                objectSelector { matchLabels("a" to "1") }
            }
        val requirement = mapOf("key" to "team", "operator" to "Exists")
        assertEquals(mapOf("matchExpressions" to listOf(requirement), "matchLabels" to mapOf("a" to "1")), sent["objectSelector"])
    }

    @Test
    fun `object blocks and map entries add up, and leave shared args alone`() {
        val shared = LabelSelectorPatchArgs { matchLabels("a" to "1") }
        val sent =
            webhook {
                objectSelector(shared)
                namespaceSelector(shared)
                namespaceSelector { matchLabels("b" to Output.of("2")) }
                namespaceSelector { matchLabels("c" to "3") }
            }
        assertEquals(mapOf("matchLabels" to mapOf("a" to "1")), sent["objectSelector"])
        assertEquals(mapOf("matchLabels" to mapOf("a" to "1", "b" to "2", "c" to "3")), sent["namespaceSelector"])
    }

    @Test
    fun `an empty block is an empty object`() {
        assertEquals(mapOf("objectSelector" to emptyMap<Any, Any>()), webhook { objectSelector {} })
    }

    @Test
    fun `an unlisted field is sent`() {
        assertEquals(mapOf("newer" to listOf(1.0)), webhook { unlisted("newer", listOf(1L)) })
    }

    @Test
    fun `apiVersion and kind are constants`() {
        assertEquals("ValidatingWebhookConfiguration", sent("kind") { validatingWebhookConfiguration("guard") { args { kind("Pod") } } })
    }

    @Test
    fun `a missing required field is named with its path`() {
        val error =
            assertFails {
                sent("webhooks") {
                    validatingWebhookConfiguration("guard") {
                        args {
                            webhooks {
                                name("a.example.com")
                                admissionReviewVersions("v1")
                                sideEffects("None")
                                clientConfig { service { name("guard") } }
                            }
                        }
                    }
                }
            }
        assertContains(
            error.message!!,
            "ValidatingWebhookConfiguration \"guard\": missing required field webhooks[0].clientConfig.service.namespace",
        )
    }

    @Test
    fun `integers are exact up to 2^53 and refused beyond`() {
        val limit = 1L shl 53
        assertEquals(mapOf("sizes" to listOf(9007199254740992.0, -9007199254740991.0)), widgetSpec { sizes(limit, 1 - limit) })
        val beyond =
            listOf<Pair<String, WidgetSpecPatchArgsBuilder.() -> Unit>>(
                "spec.wait" to { wait(limit + 1) },
                "spec.wait" to { wait(Output.of(Long.MIN_VALUE)) },
                "spec.memory" to { memory(limit + 1) },
                "spec.quotas.a" to { quotas("a" to -limit - 1) },
                "spec.apply.a[0]" to { apply("a" to listOf(limit + 1)) },
            )
        for ((path, block) in beyond) assertContains(assertFails { widgetSpec(block) }.message!!, "$path is beyond 2^53")
    }
}

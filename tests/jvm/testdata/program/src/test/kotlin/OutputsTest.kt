package program

import com.pulumi.core.Either
import com.pulumi.k8spolicy.admissionregistration.v1beta1.kotlin.ValidatingWebhookConfiguration
import com.pulumi.k8spolicy.admissionregistration.v1beta1.kotlin.outputs.ServiceReference
import com.pulumi.k8spolicy.admissionregistration.v1beta1.kotlin.outputs.ValidatingWebhook
import com.pulumi.k8spolicy.admissionregistration.v1beta1.kotlin.outputs.WebhookClientConfig
import com.pulumi.k8spolicy.core.v1.kotlin.getConfigMap
import com.pulumi.oddthings.odd.v1.kotlin.widget
import com.pulumi.oddthings.wide.v1.kotlin.wide
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertNotEquals
import kotlin.test.assertNull

@Suppress("DEPRECATION")
class OutputsTest {
    private fun webhook(vararg fields: Pair<String, Any>) =
        read(mapOf("webhooks" to listOf(mapOf(*fields)))) { ValidatingWebhookConfiguration.get("guard", "guard").webhooks }.single()

    private fun widgetSpec(vararg fields: Pair<String, Any>) = read(mapOf("spec" to mapOf(*fields))) { widget("w").spec }

    private fun wideSpec(vararg fields: Pair<String, Any>) = read(mapOf("spec" to mapOf(*fields))) { wide("w").spec }

    @Test
    fun `unknown fields and enum values are tolerated`() {
        val service = mapOf("name" to "a", "namespace" to "b", "port" to 443, "newer" to true)
        assertEquals(
            ValidatingWebhook(
                name = "n",
                failurePolicy = "Retry",
                clientConfig = WebhookClientConfig(service = ServiceReference("a", "b", null, 443)),
            ),
            webhook("name" to "n", "failurePolicy" to "Retry", "clientConfig" to mapOf("service" to service), "newer" to listOf(1)),
        )
    }

    @Test
    fun `an absent or retyped field is null, or empty if it is required`() {
        val empty = ValidatingWebhook(name = "", clientConfig = WebhookClientConfig())
        assertEquals(empty, webhook())
        assertEquals(empty, webhook("name" to 1, "rules" to "all", "timeoutSeconds" to "5s"))
        assertEquals(emptyList(), read(emptyMap()) { ValidatingWebhookConfiguration.get("guard", "guard").webhooks })
    }

    @Test
    fun `a look-up that the provider never saw is unknown, and not missing`() {
        val seen = mutableListOf<Boolean>()
        for (answer in listOf(emptyMap(), mapOf("found" to false))) {
            read(answer) { getConfigMap { name("limits") }.applyValue { seen.add(it.found) } }
        }
        assertEquals(listOf(false), seen)
    }

    @Test
    fun `maps come back sorted, at any depth`() {
        val unsorted = "zebra apple mango kiwi".split(" ").associateWith { 1 }
        val spec = widgetSpec("quotas" to unsorted, "apply" to listOf(unsorted))
        assertEquals("{apple=1, kiwi=1, mango=1, zebra=1}", "${spec.quotas}")
        assertEquals("[{apple=1.0, kiwi=1.0, mango=1.0, zebra=1.0}]", "${spec.apply}")
    }

    @Test
    fun `integers are read exactly or not at all`() {
        val spec = widgetSpec("wait" to 9007199254740992.0, "ports" to listOf(8589934592.0, "http"))
        assertEquals(1L shl 53, spec.wait)
        assertEquals(listOf<Either<Long, String>>(Either.ofLeft(1L shl 33), Either.ofRight("http")), spec.ports)
        for (field in listOf("wait" to 9007199254740994.0, "wait" to 1.5, "hashCode" to 2147483648.0)) {
            assertContains(assertFails { widgetSpec(field) }.message!!, "output spec.${field.first} is not an integer in")
        }
    }

    @Test
    fun `a type with 300 fields loads and compares by value`() {
        val spec = wideSpec("f0" to "first", "f299" to "last")
        assertEquals("first" to "last", spec.f0 to spec.f299)
        assertNull(spec.f150)
        assertEquals(spec, wideSpec("f299" to "last", "f0" to "first"))
        assertNotEquals(spec, wideSpec("f0" to "first"))
    }

    @Test
    fun `the widest data class loads`() {
        val status = read(mapOf("status" to mapOf("f244" to "last"))) { wide("w").status }
        assertEquals("last", status?.copy(f0 = "changed")?.f244)
    }
}

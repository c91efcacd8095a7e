package program

import com.pulumi.gadgets.kotlin.gadgetsProvider
import com.pulumi.k8spolicy.kotlin.OptionsBuilder
import com.pulumi.k8spolicy.kotlin.k8spolicyProvider
import com.pulumi.k8spolicy.policy.v1.kotlin.PodDisruptionBudget
import com.pulumi.k8spolicy.policy.v1.kotlin.PodDisruptionBudgetArgs
import com.pulumi.k8spolicy.policy.v1.kotlin.podDisruptionBudget
import com.pulumi.resources.CustomResourceOptions
import com.pulumi.resources.ResourceOptions
import com.pulumi.resources.ResourceTransformation
import com.pulumi.test.PulumiTest.extractValue
import java.time.Duration
import java.util.Optional
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertTrue
import kotlin.time.Duration.Companion.minutes

class OptionsTest {
    private fun options(block: OptionsBuilder.() -> Unit): CustomResourceOptions {
        lateinit var seen: ResourceOptions
        val spy =
            ResourceTransformation {
                seen = it.options()
                Optional.empty()
            }
        sent("kind") {
            podDisruptionBudget("budget") {
                opts(block)
                opts { resourceTransformations(spy) }
            }
        }
        return seen as CustomResourceOptions
    }

    @Test
    fun `every builder method of Pulumi's options has a setter`() {
        val java = CustomResourceOptions.Builder::class.java.methods.map { it.name } - "build"
        val kotlin = OptionsBuilder::class.java.methods.map { it.name }
        assertEquals(emptySet(), java.toSet() - kotlin.toSet())
    }

    @Test
    fun `options reach the runtime, and lists add up`() {
        val options =
            options {
                protect(true)
                retainOnDelete(true)
                deleteBeforeReplace(true)
                importId("default/budget")
                ignoreChanges("a")
                ignoreChanges(listOf("b"))
                replaceOnChanges("c")
                hideDiffs("d")
                additionalSecretOutputs("e")
                customTimeouts { create(2.minutes) }
                alias { name("old") }
                dependsOn(podDisruptionBudget("first"))
                dependsOn(podDisruptionBudget("second"))
                replaceWith(podDisruptionBudget("third"))
                version("9.0.0")
            }
        assertTrue(options.isProtect && options.isRetainOnDelete && options.deleteBeforeReplace)
        assertEquals(
            listOf("a", "b", "c", "d", "e"),
            options.ignoreChanges + options.replaceOnChanges + options.hideDiffs + options.additionalSecretOutputs,
        )
        assertEquals("default/budget" to "9.0.0", options.importId.get() to options.version.get())
        assertEquals(Optional.of(Duration.ofMinutes(2)), options.customTimeouts.get().create)
        assertEquals("old", extractValue(extractValue(options.aliases.last())!!.name.get()))
        val resources = extractValue(options.dependsOn)!! + options.replaceWith
        assertEquals(listOf("first", "second", "third"), resources.map { it.pulumiResourceName() })
    }

    @Test
    fun `a transformation changes args`() {
        val label =
            ResourceTransformation {
                val args = (it.args() as PodDisruptionBudgetArgs).copy { metadata { labels("team" to "a") } }
                Optional.of(ResourceTransformation.Result(args, it.options()))
            }
        val metadata =
            sent("metadata") {
                podDisruptionBudget("budget") {
                    args { metadata { name("budget") } }
                    opts { resourceTransformations(label) }
                }
            }
        assertEquals(mapOf("name" to "budget", "labels" to mapOf("team" to "a")), metadata)
    }

    @Test
    fun `only this package's provider is taken`() {
        assertEquals("ours", options { provider(k8spolicyProvider("ours")) }.provider.get().pulumiResourceName())
        val error = assertFails { options { provider(gadgetsProvider("theirs")) } }
        assertContains(error.message!!, "needs a k8spolicy provider, not a pulumi:providers:gadgets")
    }

    @Test
    fun `get refuses an empty ID`() {
        assertContains(assertFails { sent("kind") { PodDisruptionBudget.get("budget", "") } }.message!!, "the ID is empty")
    }
}

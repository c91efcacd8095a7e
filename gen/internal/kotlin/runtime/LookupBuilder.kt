package com.pulumi.k8spolicy.kotlin

import com.pulumi.core.Output
import com.pulumi.core.TypeShape
import com.pulumi.core.annotations.Import
import com.pulumi.core.internal.OutputData
import com.pulumi.core.internal.OutputInternal
import com.pulumi.deployment.Deployment
import com.pulumi.deployment.InvokeOutputOptions
import com.pulumi.resources.InvokeArgs
import com.pulumi.resources.ProviderResource
import com.pulumi.resources.Resource

/** What a look-up returns. The [item] is null unless it was [found]. */
@Wire("found", "item", required = ["found"])
data class LookupResult<T>(
    val found: Boolean,
    val item: T? = null,
)

/** The receiver of a look-up's block. */
@PulumiTagMarker
open class LookupBuilder internal constructor() {
    internal val values: MutableMap<String, Any?> = HashMap()
    internal val dependencies: MutableList<Resource> = ArrayList()
    internal var parentResource: Resource? = null
    internal var providerResource: ProviderResource? = null

    /** The object's name. It is required. */
    fun name(value: String): Unit = values.set("name", value)

    fun name(value: Output<out String?>): Unit = values.set("name", value)

    /** How long to wait for the object to appear. A preview never waits. */
    fun waitSeconds(value: Int?): Unit = values.set("waitSeconds", value)

    fun waitSeconds(value: Output<out Int?>): Unit = values.set("waitSeconds", value)

    /** Looks only once these resources exist. Until then, a preview has an unknown result. */
    fun dependsOn(vararg resources: Resource) {
        dependencies += resources
    }

    /** Takes the provider from a resource. */
    fun parent(parent: Resource?) {
        parentResource = parent
    }

    /** Takes this package's provider, from the Kotlin or the Java SDK. */
    fun provider(provider: ProviderResource?) {
        providerResource = ownProvider(provider)
    }
}

/** The receiver of the block that looks up an object in a namespace. */
class NamespacedLookupBuilder internal constructor() : LookupBuilder() {
    /** The object's namespace. The default is the provider's. */
    fun namespace(value: String?): Unit = values.set("namespace", value)

    fun namespace(value: Output<out String?>): Unit = values.set("namespace", value)
}

/** Pulumi's runtime reads arguments from declared fields only. */
internal class LookupArguments(
    values: Map<String, Any?>,
) : InvokeArgs() {
    @Import(name = "name")
    private val name: Any? = values["name"]

    @Import(name = "namespace")
    private val namespace: Any? = values["namespace"]

    @Import(name = "waitSeconds")
    private val waitSeconds: Any? = values["waitSeconds"]
}

internal fun <T, B : LookupBuilder> invokeLookup(
    token: String,
    type: Class<T>,
    builder: B,
    block: B.() -> Unit,
): Output<LookupResult<T>> {
    builder.block()
    require(builder.values["name"] != null) { "${token.substringAfterLast(':')}: missing required field name" }
    val options = InvokeOutputOptions(builder.parentResource, builder.providerResource, PACKAGE_VERSION, PLUGIN_URL, builder.dependencies)
    val arguments = LookupArguments(builder.values)
    val result = Deployment.getInstance().invoke(token, TypeShape.of(Any::class.java), arguments, options, packageRef())
    return result.apply<LookupResult<T>> { raw -> resultOf((raw as? Map<*, *>).orEmpty(), type) }
}

private fun <T> resultOf(
    answer: Map<*, *>,
    type: Class<T>,
): Output<LookupResult<T>> {
    // While a provider's config is unknown, the engine answers in its place, with nothing. That is not "not found".
    val found = answer["found"] as? Boolean ?: return OutputInternal(OutputData.unknown<LookupResult<T>>())
    val item = (answer["item"] as? Map<*, *>)?.let { type.cast(decodeObject(it, type, "item")) }
    return Output.of(LookupResult(found, item))
}

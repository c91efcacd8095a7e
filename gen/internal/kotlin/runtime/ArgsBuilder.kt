package com.pulumi.k8spolicy.kotlin

import com.pulumi.core.Output

/** Keeps a block from calling the setters of the blocks around it. */
@DslMarker
annotation class PulumiTagMarker

/** The receiver of a block that describes an object. */
@PulumiTagMarker
abstract class ArgsBuilder internal constructor(
    vararg required: String,
) {
    @PublishedApi
    @JvmField
    internal val fields: Fields = Fields(required)
}

/** The receiver of a block that describes an object inside a resource. */
abstract class NestedArgsBuilder internal constructor(
    vararg required: String,
) : ArgsBuilder(*required) {
    /** Sets a field that this SDK does not list, such as one that a newer server added. */
    fun unlisted(
        name: String,
        value: Any?,
    ): Unit = fields.set(name, value)
}

/** An object described once, to be given to any number of setters. */
abstract class Args internal constructor(
    builder: ArgsBuilder,
) {
    internal val fields: Fields = builder.fields
}

/** Like `apply`, which a setter of that name would hide. */
internal fun <B : ArgsBuilder> describe(
    builder: B,
    block: B.() -> Unit,
): B = builder.apply(block)

/** A constant that stands for a string. */
interface StringEnum {
    /** The string that is sent to the server. */
    val value: String
}

/** What a block has set, by wire name. Values are replaced and never changed, so copies may share them. */
@PublishedApi
internal class Fields(
    val required: Array<out String>,
) {
    val values: MutableMap<Any?, Any?> = LinkedHashMap()

    fun set(
        name: String,
        value: Any?,
    ) {
        values[name] = value
    }

    /** Makes [builder] the value of an object field, starting from what the field holds. */
    fun <B : ArgsBuilder> open(
        name: String,
        builder: B,
    ): B {
        when (val previous = values[name]) {
            is ArgsBuilder -> builder.fields.values += previous.fields.values
            is Args -> builder.fields.values += previous.fields.values
            is Map<*, *> -> builder.fields.values += previous
        }
        set(name, builder)
        return builder
    }

    /** Adds [builder] to the end of a list field. */
    fun <B : ArgsBuilder> append(
        name: String,
        builder: B,
    ): B {
        set(name, extend(values[name]) { (it as? List<*>).orEmpty() + builder })
        return builder
    }

    /** Adds an entry to a map field. */
    fun <V> put(
        name: String,
        key: String,
        value: V,
    ): V {
        putAll(name, arrayOf(key to value))
        return value
    }

    /** Adds entries to a map field. */
    fun putAll(
        name: String,
        entries: Array<out Pair<String, Any?>>,
    ): Unit = set(name, extend(values[name]) { (it as? Map<*, *>).orEmpty() + entries })

    private fun extend(
        value: Any?,
        change: (Any?) -> Any,
    ): Any = if (value is Output<*>) value.applyValue { change(it) } else change(value)
}

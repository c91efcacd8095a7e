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

    /** The fields whose entries a later call has dropped. */
    val discarded: MutableSet<String> = LinkedHashSet()

    fun set(
        name: String,
        value: Any?,
    ) {
        if (value != null && discards(values[name], value)) discarded += name
        values[name] = value
    }

    private fun discards(
        previous: Any?,
        next: Any,
    ): Boolean =
        when (previous) {
            next -> false
            is ArgsBuilder -> previous.fields.values.isNotEmpty()
            is Args -> previous.fields.values.isNotEmpty()
            is Collection<*> -> !(next as? Collection<*>).orEmpty().containsAll(previous)
            is Map<*, *> -> !(next as? Map<*, *>).orEmpty().keys.containsAll(previous.keys)
            else -> false
        }

    /** Sets a list, a map or an object, whose entries are unseen if it is an Output. */
    fun replace(
        name: String,
        value: Any?,
    ) {
        if (value != null && values[name] is Output<*> && values[name] !== value) discarded += name
        set(name, value)
    }

    /** Makes [builder] the value of an object field, starting from what the field holds. */
    fun <B : ArgsBuilder> open(
        name: String,
        builder: B,
    ): B {
        when (val previous = values[name]) {
            is ArgsBuilder -> builder.fields.continueFrom(previous.fields)
            is Args -> builder.fields.continueFrom(previous.fields)
            is Map<*, *> -> builder.fields.values += previous
            is Output<*> -> discarded += name
        }
        values[name] = builder
        return builder
    }

    private fun continueFrom(earlier: Fields) {
        values += earlier.values
        discarded += earlier.discarded
    }

    /** Adds [builder] to the end of a list field. */
    fun <B : ArgsBuilder> append(
        name: String,
        builder: B,
    ): B {
        appendAll(name, listOf(builder))
        return builder
    }

    /** Adds [items] to the end of a list field. */
    fun appendAll(
        name: String,
        items: List<Any?>,
    ) {
        values[name] = extend(values[name]) { (it as? List<*>).orEmpty() + items }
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
    ) {
        values[name] = extend(values[name]) { (it as? Map<*, *>).orEmpty() + entries }
    }

    private fun extend(
        value: Any?,
        change: (Any?) -> Any,
    ): Any = if (value is Output<*>) value.applyValue { change(it) } else change(value)
}

package program

import com.pulumi.core.Output
import com.pulumi.resources.Resource
import com.pulumi.test.Mocks
import com.pulumi.test.PulumiTest
import java.util.Optional
import java.util.concurrent.CompletableFuture

/** Runs a program on Pulumi's own runtime, against an engine that answers every resource and function with [state]. */
private fun run(
    state: Map<String, Any>,
    program: () -> Unit,
): Map<String, Any> {
    var sent = emptyMap<String, Any>()
    val mocks =
        object : Mocks {
            override fun newResourceAsync(args: Mocks.ResourceArgs): CompletableFuture<Mocks.ResourceResult> {
                sent = args.inputs.orEmpty()
                return CompletableFuture.completedFuture(Mocks.ResourceResult.of(Optional.of("id"), state))
            }

            override fun callAsync(args: Mocks.CallArgs): CompletableFuture<Map<String, Any>> = CompletableFuture.completedFuture(state)
        }
    try {
        PulumiTest.withMocks(mocks).runTest { program() }.throwOnError()
    } finally {
        PulumiTest.cleanup()
    }
    return sent
}

/** Returns the field that the engine is sent for a resource. */
fun sent(
    field: String,
    resource: () -> Resource,
): Any? = run(emptyMap()) { resource() }[field]

/** Returns the value of an output when the engine answers with [state]. */
fun <T> read(
    state: Map<String, Any>,
    output: () -> Output<T>,
): T {
    lateinit var result: Output<T>
    run(state) { result = output() }
    @Suppress("UNCHECKED_CAST")
    return PulumiTest.extractValue(result) as T
}

package doors

import com.pulumi.Pulumi
import com.pulumi.home.home.v1.kotlin.door
import com.pulumi.home.home.v1.kotlin.getDoor
import com.pulumi.home.home.v1.kotlin.inputs.DoorLockArgs

fun main() {
    Pulumi.run { ctx ->
        val door = door("front") { args { spec { lock(DoorLockArgs { maker("acme") }) } } }
        ctx.export("found", getDoor { name(door.metadata.applyValue { it.name }) }.applyValue { it.found })
    }
}

package doors;

import com.pulumi.Pulumi;
import com.pulumi.home.home.v1.Door;
import com.pulumi.home.home.v1.DoorArgs;
import com.pulumi.home.home.v1.HomeFunctions;
import com.pulumi.home.home.v1.inputs.DoorLockArgs;
import com.pulumi.home.home.v1.inputs.DoorSpecArgs;
import com.pulumi.home.home.v1.inputs.GetDoorArgs;

public final class Main {
    public static void main(String[] args) {
        Pulumi.run(ctx -> {
            var lock = DoorLockArgs.builder().maker("acme").build();
            var door = new Door("front", DoorArgs.builder().spec(DoorSpecArgs.builder().lock(lock).build()).build());
            var name = door.metadata().applyValue(metadata -> metadata.name().orElseThrow());
            ctx.export("found", HomeFunctions.getDoor(GetDoorArgs.builder().name(name).build()).applyValue(result -> result.found()));
        });
    }
}

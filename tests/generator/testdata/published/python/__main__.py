import pulumi
from acme_doors.home.v1 import Door, DoorLockArgs, DoorSpecArgs, get_door_output

door = Door("front", spec=DoorSpecArgs(lock=DoorLockArgs(maker="acme")))
pulumi.export("found", get_door_output(name=door.metadata.name).found)

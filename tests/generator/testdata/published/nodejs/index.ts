import * as home from "@acme/doors";

const lock: home.types.input.home.v1.DoorLock = { maker: "acme" };
const door = new home.home.v1.Door("front", { spec: { lock } });
export const found = home.home.v1.getDoorOutput({ name: door.metadata.name }).found;

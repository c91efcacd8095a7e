package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	homev1 "example.com/acme/doors/home/home/v1"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/runners/golang"
)

func main() {
	golang.UpAndExit(func(ctx *pulumi.Context) error {
		door, err := homev1.NewDoor(ctx, "front", &homev1.DoorArgs{Spec: homev1.DoorSpecArgs{Lock: homev1.DoorLockArgs{Maker: pulumi.String("acme")}}})
		if err == nil {
			ctx.Export("found", homev1.LookupDoorOutput(ctx, homev1.LookupDoorOutputArgs{Name: door.Metadata.Name().Elem()}).Found())
		}
		return err
	})
}

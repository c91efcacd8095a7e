package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8spolicy/pulumi-odd-names/sdk/go/oddnames"
	metav1 "github.com/k8spolicy/pulumi-odd-names/sdk/go/oddnames/meta/v1"
	oddv1 "github.com/k8spolicy/pulumi-odd-names/sdk/go/oddnames/odd/v1"
)

func main() { pulumi.Run(run) }

func run(ctx *pulumi.Context) error {
	provider, err := oddnames.NewProvider(ctx, "strict", &oddnames.ProviderArgs{
		Checks:             oddnames.ChecksError,
		KubeClientSettings: oddnames.KubeClientSettingsArgs{Timeout: pulumi.Int(120)},
		StrictDrift:        pulumi.Bool(true),
	})
	if err != nil {
		return err
	}
	created, err := oddv1.NewMappingResource(ctx, "odd", &oddv1.MappingResourceArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("odd")},
		IdValue:  pulumi.String("own"),
		Spec: oddv1.MappingSpecArgs{
			From:          pulumi.String("a"),
			Self:          pulumi.String("b"),
			Str:           pulumi.String("c"),
			ElemValue:     pulumi.String("d"),
			Items:         pulumi.ToStringArray([]string{"e"}),
			XForwardedFor: pulumi.String("f"),
			Ref:           pulumi.String("g"),
			Field3xx:      pulumi.String("h"),
			FooBar:        pulumi.String("i"),
			FooBarValue:   pulumi.String("j"),
			Big:           pulumi.Int(1<<53 - 1),
			Bigs:          pulumi.IntArray{pulumi.Int(1 - 1<<53)},
			Port:          pulumi.Int(80),
			Raw:           pulumi.Map{"keep_me": pulumi.Any(map[string]any{"andMe": true})},
			Operators: pulumi.StringArray{
				oddv1.MappingOperatorAll, oddv1.MappingOperatorNotEqual, oddv1.MappingOperatorEmpty,
				oddv1.MappingOperatorIn, oddv1.MappingOperatorInValue,
			},
			Routes: oddv1.MappingRouteArrayMap{"some_key": oddv1.MappingRouteArray{oddv1.MappingRouteArgs{HostName: pulumi.String("k")}}},
			Grid:   oddv1.MappingGridArrayArray{oddv1.MappingGridArray{oddv1.MappingGridArgs{CellName: pulumi.String("l")}}},
		},
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}
	read, err := oddv1.GetMappingResource(ctx, "read", created.ID(), nil)
	if err != nil {
		return err
	}
	spec := read.Spec
	ctx.Export("read", pulumi.Sprintf("%s %s %d %s", spec.From().Elem(), spec.Items().Index(pulumi.Int(0)), spec.Big().Elem(),
		spec.Routes().MapIndex(pulumi.String("some_key")).Index(pulumi.Int(0)).HostName().Elem()))

	item := oddv1.GetMappingOutput(ctx, oddv1.GetMappingOutputArgs{Name: created.Metadata.Name().Elem()}).Item()
	host := item.Spec().Routes().MapIndex(pulumi.String("some_key")).Index(pulumi.Int(0)).HostName()
	ctx.Export("lookedUp", pulumi.Sprintf("%s %s", host.Elem(), item.IdValue().Elem()))
	missing, err := oddv1.GetMapping(ctx, &oddv1.GetMappingArgs{Name: "missing"})
	if err != nil {
		return err
	}
	ctx.Export("missing", pulumi.Bool(missing.Found))
	return nil
}

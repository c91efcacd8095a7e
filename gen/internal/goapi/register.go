package goapi

import (
	"github.com/dave/jennifer/jen"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func (p *plan) registerFile() *jen.File {
	f := p.newFile()
	apiVersion := model.Kind{Group: p.group, Version: p.version}.APIVersion()
	f.PackageComment("// Package " + p.packageName + " has the API types of " + apiVersion + ".")
	f.PackageComment("//")
	f.PackageComment("+kubebuilder:object:generate=true")
	f.PackageComment("+groupName=" + p.group)
	if p.packageName != p.version {
		f.PackageComment("+versionName=" + p.version)
	}
	f.Var().Defs(
		jen.Comment("GroupVersion is the group and version of this package's kinds."),
		jen.Id("GroupVersion").Op("=").
			Add(f.typeCode(model.GoType{Import: runtimePath + "/schema", Name: "GroupVersion"})).
			Values(jen.Id("Group").Op(":").Lit(p.group), jen.Id("Version").Op(":").Lit(p.version)),
		jen.Line().Comment("SchemeBuilder collects this package's kinds."),
		jen.Id("SchemeBuilder").Op("=").Op("&").
			Add(f.typeCode(model.GoType{Import: "sigs.k8s.io/controller-runtime/pkg/scheme", Name: "Builder"})).
			Values(jen.Id("GroupVersion").Op(":").Id("GroupVersion")),
		jen.Line().Comment("AddToScheme adds this package's kinds to a scheme."),
		jen.Id("AddToScheme").Op("=").Id("SchemeBuilder").Dot("AddToScheme"),
	)
	f.Func().Id("init").Params().BlockFunc(func(g *jen.Group) {
		for _, o := range p.objects {
			f.register(g, o)
		}
	})
	return f.File
}

func (f file) register(g *jen.Group, o object) {
	value := jen.Op("&").Id(o.goName).Values()
	if o.goName == o.kind {
		g.Id("SchemeBuilder").Dot("Register").Call(value)
		return
	}
	scheme := f.typeCode(model.GoType{Import: runtimePath, Name: "Scheme"})
	g.Id("SchemeBuilder").Dot("SchemeBuilder").Dot("Register").Call(
		jen.Func().Params(jen.Id("s").Op("*").Add(scheme)).Error().Block(
			jen.Id("s").Dot("AddKnownTypeWithName").Call(jen.Id("GroupVersion").Dot("WithKind").Call(jen.Lit(o.kind)), value),
			f.typeCode(model.GoType{Import: metaPath, Name: "AddToGroupVersion"}).Call(jen.Id("s"), jen.Id("GroupVersion")),
			jen.Return(jen.Nil()),
		))
}

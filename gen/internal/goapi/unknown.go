package goapi

import (
	"slices"

	"github.com/dave/jennifer/jen"
)

// utilJSONPath is Kubernetes' decoder, which unlike encoding/json tells "Name" from "name".
const utilJSONPath = "k8s.io/apimachinery/pkg/util/json"

// unknownFieldsFile has the JSON methods of the open structs. It is nil if there are none.
func (p *plan) unknownFieldsFile() *jen.File {
	open := slices.DeleteFunc(p.sortedDeclarations(), func(d *declaration) bool { return !d.open })
	if len(open) == 0 {
		return nil
	}
	f := p.newFile()
	f.ImportName(utilJSONPath, "json")
	for _, d := range open {
		f.writeJSONMethods(d)
	}
	f.writeMarshalOpen()
	f.writeUnmarshalOpen()
	return f.File
}

func (f file) writeJSONMethods(d *declaration) {
	withoutMethods := jen.Type().Id("known").Id(d.Name)

	f.Comment("MarshalJSON writes " + unknownFields + " beside the other fields.")
	f.Func().Params(jen.Id("in").Id(d.Name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).Block(
		withoutMethods,
		jen.Return(jen.Id("marshalOpen").Call(jen.Id("known").Call(jen.Id("in")), jen.Id("in").Dot(unknownFields))),
	)

	f.Comment("UnmarshalJSON keeps in " + unknownFields + " the properties that have no field.")
	f.method(d.Name, "UnmarshalJSON").Params(jen.Id("data").Index().Byte()).Error().Block(
		withoutMethods,
		jen.Return(jen.Id("unmarshalOpen").CallFunc(func(g *jen.Group) {
			g.Id("data")
			g.Parens(jen.Op("*").Id("known")).Call(jen.Id("in"))
			g.Op("&").Id("in").Dot(unknownFields)
			for _, name := range d.wireNames {
				g.Lit(name)
			}
		})),
	)
}

func unmarshalOrReturn(target jen.Code, results ...jen.Code) jen.Code {
	return jen.If(
		jen.Err().Op(":=").Qual(utilJSONPath, "Unmarshal").Call(jen.Id("data"), target),
		jen.Err().Op("!=").Nil(),
	).Block(jen.Return(results...))
}

func (f file) writeMarshalOpen() {
	f.Line()
	f.Func().Id("marshalOpen").
		Params(jen.Id("known").Any(), jen.Id("unknown").Add(f.typeCode(mapOf(anyJSON())))).
		Params(jen.Index().Byte(), jen.Error()).
		Block(
			jen.List(jen.Id("data"), jen.Err()).Op(":=").Qual(utilJSONPath, "Marshal").Call(jen.Id("known")),
			jen.If(jen.Err().Op("!=").Nil().Op("||").Len(jen.Id("unknown")).Op("==").Lit(0)).
				Block(jen.Return(jen.Id("data"), jen.Err())),
			jen.Id("all").Op(":=").Qual("maps", "Clone").Call(jen.Id("unknown")),
			unmarshalOrReturn(jen.Op("&").Id("all"), jen.Nil(), jen.Err()),
			jen.Return(jen.Qual(utilJSONPath, "Marshal").Call(jen.Id("all"))),
		)
}

func (f file) writeUnmarshalOpen() {
	unknown := jen.Op("*").Id("unknown")
	f.Line()
	f.Func().Id("unmarshalOpen").
		Params(jen.Id("data").Index().Byte(), jen.Id("known").Any(),
			jen.Id("unknown").Op("*").Add(f.typeCode(mapOf(anyJSON()))), jen.Id("names").Op("...").String()).
		Error().
		Block(
			jen.Add(unknown).Op("=").Nil(),
			unmarshalOrReturn(jen.Id("unknown"), jen.Err()),
			jen.For(jen.List(jen.Id("_"), jen.Id("name")).Op(":=").Range().Id("names")).
				Block(jen.Delete(unknown, jen.Id("name"))),
			jen.If(jen.Len(unknown).Op("==").Lit(0)).Block(jen.Add(unknown).Op("=").Nil()),
			jen.Return(jen.Qual(utilJSONPath, "Unmarshal").Call(jen.Id("data"), jen.Id("known"))),
		)
}

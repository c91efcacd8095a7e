package kotlin

import (
	"fmt"
	"slices"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func (f *file) input(name string, object pschema.ObjectTypeSpec) {
	f.doc("", object.Description)
	f.line("class %[1]sArgs(block: %[1]sArgsBuilder.() -> $Unit) : $Args($describe(%[1]sArgsBuilder(), block))", name)
	f.line("")
	f.builder(name, f.code("$NestedArgsBuilder"), fieldsOf(object.Properties, object.Required))
}

func (f *file) builder(name, base string, fields []field) {
	f.line("/** Builds [%sArgs]. */", name)
	f.line("class %sArgsBuilder : %s(%s) {", name, base, quoteAll(requiredNames(fields)))
	for i, field := range fields {
		if i > 0 {
			f.line("")
		}
		f.doc("    ", field.Description)
		s := setters{f, field, identifier(field.name, "equals"), quote(field.name), adderName(field, fields)}
		switch {
		case field.Items != nil:
			s.list()
		case field.AdditionalProperties != nil:
			s.dictionary()
		default:
			s.single()
		}
	}
	f.line("}")
}

// setters writes the overloads of one field. The first carries the description.
//
// Bodies call block(builder) and not builder.block(), which a setter named "block" would capture.
type setters struct {
	*file
	field    field
	function string
	wireName string
	// adder is the function that appends to a list.
	adder string
}

// adderName returns the name of the function that appends to a list, with "_" added if a field has that name.
func adderName(list field, all []field) string {
	name := "add" + capitalize(list.name)
	if list.Items != nil && slices.ContainsFunc(all, func(other field) bool { return other.name == name }) {
		return name + "_"
	}
	return name
}

func (s setters) single() {
	if builder := s.builderOf(s.field.TypeSpec); builder != "" {
		s.line("    inline fun %s(block: %s.() -> $Unit): $Unit = block(fields.open(%s, %[2]s()))", s.function, builder, s.wireName)
	}
	for i, t := range s.inputTypes(s.field.TypeSpec, s.field.is64Bit) {
		s.plain(i, t)
		if isJSON(s.field.TypeSpec) {
			s.entries("entries", 0, s.code("$Any?"))
		} else {
			s.fromOutput(i, t)
		}
	}
}

func (s setters) list() {
	item := *s.field.Items
	if builder := s.builderOf(item); builder != "" {
		add := fmt.Sprintf("block(fields.append(%s, %s()))", s.wireName, builder)
		s.line("    inline fun %s(block: %s.() -> $Unit): $Unit = %s", s.function, builder, add)
		s.line("    fun %s(vararg blocks: %s.() -> $Unit) { for (block in blocks) %s }", s.function, builder, add)
	}
	for i, t := range s.inputTypes(item, s.field.is64Bit) {
		if isJSON(item) {
			s.values("values", i, t+"?")
			s.add("add", i, t+"?")
		} else {
			s.values("values", i, t)
			s.values("outputs", i, s.code("$Output<out %s>", t))
			s.add("add", i, t)
			s.add("addOutputs", i, s.code("$Output<out %s>", t))
		}
		s.whole(i, t)
	}
}

func (s setters) dictionary() {
	value := *s.field.AdditionalProperties
	if builder := s.builderOf(value); builder != "" {
		s.line("    inline fun %s(key: $String, block: %s.() -> $Unit): $Unit = block(fields.put(%s, key, %[2]s()))", s.function, builder, s.wireName)
	}
	for i, t := range s.inputTypes(value, s.field.is64Bit) {
		if isJSON(value) {
			s.entries("entries", i, t+"?")
		} else {
			s.entries("entries", i, t)
			s.entries("outputEntries", i, s.code("$Output<out %s?>", t))
		}
		s.whole(i, t)
	}
}

// whole writes the setters that take an entire list or map of the i-th element type.
func (s setters) whole(i int, held string) {
	all := s.collection(s.field.TypeSpec, held)
	s.fromOutput(i, all)
	if i > 0 {
		s.generic("of", i, held)
		return
	}
	s.plain(i, all)
	if !isJSON(*element(s.field.TypeSpec)) {
		s.generic("ofOutputs", i, s.code("$Output<out %s>", held))
	}
}

// generic writes a generic setter. Kotlin prefers one that is not, so emptyList() is never ambiguous.
func (s setters) generic(form string, i int, held string) {
	s.line("    %s fun <T_ : %s> %s(value: %s): $Unit = fields.replace(%s, value)",
		s.jvmName(form, i), held, s.function, s.collection(s.field.TypeSpec, "T_"), s.wireName)
}

// plain lets only the first type be null, so that null is never ambiguous.
func (s setters) plain(i int, t string) {
	if i == 0 {
		t = s.field.nullable(t)
	}
	annotation := ""
	if s.field.name == "wait" { // wait(long) is final in java.lang.Object.
		annotation = s.jvmName("value", i) + " "
	}
	s.line("    %sfun %s(value: %s): $Unit = fields.%s(%s, value)", annotation, s.function, t, s.store(), s.wireName)
}

func (s setters) fromOutput(i int, t string) {
	s.line("    %s fun %s(value: $Output<out %s?>): $Unit = fields.%s(%s, value)", s.jvmName("output", i), s.function, t, s.store(), s.wireName)
}

func (s setters) values(form string, i int, t string) {
	s.line("    %s fun %s(vararg values: %s): $Unit = fields.replace(%s, values.asList())", s.jvmName(form, i), s.function, t, s.wireName)
}

func (s setters) add(form string, i int, t string) {
	s.line("    %s fun %s(vararg values: %s): $Unit = fields.appendAll(%s, values.asList())", s.jvmName(form, i), s.adder, t, s.wireName)
}

func (s setters) entries(form string, i int, t string) {
	s.line("    %s fun %s(vararg entries: $Pair<$String, %s>): $Unit = fields.putAll(%s, entries)", s.jvmName(form, i), s.function, t, s.wireName)
}

// store returns the runtime's function that sets the whole field.
func (s setters) store() string {
	if element(s.field.TypeSpec) != nil || s.objectToken(s.field.TypeSpec) != "" {
		return "replace"
	}
	return "set"
}

// jvmName tells apart overloads that erase to one signature. No field's name has a hyphen.
func (s setters) jvmName(form string, i int) string {
	name := s.field.name + "-" + form
	if i > 0 {
		name += fmt.Sprint(i)
	}
	return s.code("@$JvmName(%s)", quote(name))
}

// builderOf returns the builder of an object, or "" for any other type.
func (s setters) builderOf(t pschema.TypeSpec) string {
	if token := s.objectToken(t); token != "" {
		return s.class(token, inputsPackage, "ArgsBuilder")
	}
	return ""
}

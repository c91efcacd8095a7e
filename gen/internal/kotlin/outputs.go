package kotlin

import (
	"fmt"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// conversion is a method that turns an output into the input type with the given token.
type conversion struct{ method, input string }

func (f *file) output(name string, object pschema.ObjectTypeSpec, conversions []conversion) {
	fields := fieldsOf(object.Properties, object.Required)
	f.doc("", object.Description)
	if fitsDataClass(fields) {
		f.dataClass(name, fields)
		if len(conversions) == 0 {
			f.line(")")
			return
		}
		f.line(") {")
	} else {
		f.mapBackedClass(name, fields)
	}
	for _, c := range conversions {
		f.line("    fun %s(): %s = %[2]s($contentOf(this))", c.method, f.class(c.input, inputsPackage, "Args"))
	}
	f.line("}")
}

// fitsDataClass reports whether the widest method, the synthetic copy$default, stays within the JVM's 255 parameter
// slots. It takes the receiver, the fields, a mask for each 32 of them, and a marker.
func fitsDataClass(fields []field) bool {
	slots := 1 + len(fields) + (len(fields)+31)/32 + 1
	for _, field := range fields {
		if field.required && field.Type == "number" { // A primitive long or double takes two.
			slots++
		}
	}
	return len(fields) > 0 && slots <= 255
}

// dataClass writes a data class up to its last parameter. The caller writes the closing parenthesis.
func (f *file) dataClass(name string, fields []field) {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.name
	}
	f.line("@$Wire(%s, required = [%s])", quoteAll(names), quoteAll(requiredNames(fields)))
	f.line("data class %s(", name)
	for _, field := range fields {
		initial := " = null"
		if field.required {
			initial = ""
		}
		f.doc("    ", field.Description)
		f.line("    val %s: %s%s,", identifier(field.name), f.fieldType(field), initial)
	}
}

// mapBackedClass has the properties of a data class, each decoded when it is read. It leaves the body open.
func (f *file) mapBackedClass(name string, fields []field) {
	f.line("class %s internal constructor(private val _wire: $Map<*, *>) : $MapBackedOutput(_wire) {", name)
	for _, field := range fields {
		f.doc("    ", field.Description)
		f.line("    val %s: %s get() = _wire.$decoded(%s)", identifier(field.name), f.fieldType(field), quote(field.name))
	}
}

func (f *file) fieldType(field field) string {
	return field.nullable(f.outputType(field.TypeSpec, field.is64Bit))
}

func (f *file) enum(name string, t pschema.ComplexTypeSpec) {
	f.doc("", t.Description)
	// A constant named String would hide the simple name.
	f.line("enum class %s(override val value: kotlin.String) : $StringEnum {", name)
	for _, member := range t.Enum {
		if member.DeprecationMessage != "" {
			f.line("    @kotlin.Deprecated(%s)", quote(member.DeprecationMessage))
		}
		f.line("    %s(%s),", member.Name, quote(fmt.Sprint(member.Value)))
	}
	f.line("}")
}

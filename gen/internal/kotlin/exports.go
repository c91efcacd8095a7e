package kotlin

// Function returns the name of the function that declares a resource of the class.
func Function(class string) string { return functionName(class) }

// Setter returns the name of a property's setters.
func Setter(property string) string { return identifier(property, "equals") }

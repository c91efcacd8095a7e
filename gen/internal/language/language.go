// Package language has the spellings of --lang that gen and convert both accept.
package language

import "cmp"

// Aliases maps a language's own name to Pulumi's name for its runtime, which is also the folder of its SDK.
var Aliases = map[string]string{"typescript": "nodejs", "csharp": "dotnet"}

// Canonical resolves an alias, and returns any other name as it is.
func Canonical(name string) string { return cmp.Or(Aliases[name], name) }

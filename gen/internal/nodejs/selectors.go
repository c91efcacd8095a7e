package nodejs

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

const inputsFile = "types/input.ts"

// acceptOfficialTypes lets the enums inside selectors and metadata take any string as inputs. Programs get such values
// from the official SDK, which has no enums. Written as "string & {}", it leaves an editor the values to suggest.
func acceptOfficialTypes(files map[string][]byte, spec pschema.PackageSpec, modules map[string]string) error {
	var problems []error
	for token := range specs.InputTypes(spec) {
		module := strings.Split(token, ":")[1]
		if members := spec.Types[token].Enum; members != nil && (module == "meta/v1" || areSelectorOperators(members)) {
			enum := "enums." + strings.ReplaceAll(modules[module], "/", ".") + "." + specs.TokenName(token)
			problems = append(problems, specs.ReplacePattern(files, inputsFile, regexp.MustCompile(regexp.QuoteMeta("<"+enum)+`\b`), "<"+enum+" | (string & {})"))
		}
	}
	return errors.Join(problems...)
}

// areSelectorOperators recognises a label selector's operator by its values, since a CRD writes the selector out in
// full.
func areSelectorOperators(members []pschema.EnumValueSpec) bool {
	return len(members) == 4 && !slices.ContainsFunc(members, func(member pschema.EnumValueSpec) bool {
		return !slices.Contains([]any{"In", "NotIn", "Exists", "DoesNotExist"}, member.Value)
	})
}

package adopt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// resource is one object to import. Pulumi keeps LogicalName in the state, and prints Name in Java, so they are equal.
type resource struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	LogicalName string `json:"logicalName"`
	ID          string `json:"id"`
}

var punctuation = regexp.MustCompile(`[^a-z0-9]`)

// ImportFile returns the input of `pulumi import --file`. A resource is named by its ID, plus a number if the code that
// Pulumi prints would otherwise use one variable for two resources.
func ImportFile(objects []Object, token func(model.Kind) string) ([]byte, error) {
	resources, taken := []resource{}, map[string]bool{}
	variable := func(name string) string { return punctuation.ReplaceAllString(strings.ToLower(name), "") }
	for _, o := range objects {
		stem := o.ID()
		if unicode.IsDigit(rune(stem[0])) { // Pulumi would read a reference to it as a number.
			stem = "the-" + stem
		}
		name := stem
		for n := 2; taken[variable(name)]; n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[variable(name)] = true
		resources = append(resources, resource{token(o.Kind), name, name, o.ID()})
	}
	data, err := json.MarshalIndent(map[string]any{"resources": resources}, "", "  ")
	return append(data, '\n'), err
}

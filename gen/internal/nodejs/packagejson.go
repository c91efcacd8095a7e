package nodejs

import (
	"encoding/json"
	"strings"
)

// npmPackage is a package.json. The raw parts are kept as Pulumi wrote them.
type npmPackage struct {
	Name            string                         `json:"name"`
	Version         string                         `json:"version"`
	Description     string                         `json:"description"`
	Keywords        []string                       `json:"keywords"`
	License         string                         `json:"license,omitempty"`
	Main            string                         `json:"main"`
	Types           string                         `json:"types"`
	Exports         map[string]string              `json:"exports"`
	TypesVersions   map[string]map[string][]string `json:"typesVersions"`
	Files           []string                       `json:"files"`
	Scripts         map[string]string              `json:"scripts"`
	Dependencies    json.RawMessage                `json:"dependencies"`
	DevDependencies map[string]string              `json:"devDependencies"`
	Pulumi          json.RawMessage                `json:"pulumi"`
}

// packageJSON points the package at its compiled code in bin/. Imports of a module's path, such as
// "pulumi-k8spolicy/policy/v1", work as they do in the official SDK: exports is for Node.js, and typesVersions for
// the older module resolution of Pulumi's project templates.
func packageJSON(files map[string][]byte, description string) ([]byte, error) {
	var p npmPackage
	if err := json.Unmarshal(files["package.json"], &p); err != nil {
		return nil, err
	}
	p.Description, p.Main, p.Types, p.Files = description, "bin/index.js", "bin/index.d.ts", []string{"bin", "NOTICE"}
	p.Exports = map[string]string{".": "./bin/index.js", "./*": "./bin/*.js", "./package.json": "./package.json"}
	for name := range files {
		if module, ok := strings.CutSuffix(name, "/index.ts"); ok {
			p.Exports["./"+module] = "./bin/" + module + "/index.js"
		}
	}
	p.TypesVersions = map[string]map[string][]string{"*": {"*": {"bin/*", "*"}}}
	p.Scripts = map[string]string{"build": "tsc", "prepare": "tsc"}
	p.DevDependencies["typescript"] = "^5.0.0"
	encoded, err := json.MarshalIndent(p, "", "    ")
	return append(encoded, '\n'), err
}

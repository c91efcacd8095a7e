package schema

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/blang/semver"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/pulumi"
)

// Coordinates say under which names a package's SDKs are published, and where its plugin is.
type Coordinates struct {
	NPMName string `json:"npmName,omitempty"`
	// PythonName is the name that pip knows.
	PythonName string `json:"pythonName,omitempty"`
	// JVMGroup is the Maven group of the Java and Kotlin SDKs. Their classes stay under com.pulumi.
	JVMGroup string `json:"jvmGroup,omitempty"`
	GoModule string `json:"goModule,omitempty"`
	// PluginURL is where Pulumi downloads the plugin if it is not installed.
	PluginURL string `json:"pluginURL,omitempty"`
}

// PythonModule returns the name that Python programs import.
func (c Coordinates) PythonModule() string { return strings.ReplaceAll(c.PythonName, "-", "_") }

// Coordinates returns the package's, with a default for each that was not given. PluginURL has none.
func (p *Package) Coordinates() Coordinates {
	return Coordinates{
		NPMName:    cmp.Or(p.given.NPMName, "pulumi-"+p.Name),
		PythonName: cmp.Or(p.given.PythonName, "pulumi-"+p.Name),
		JVMGroup:   cmp.Or(p.given.JVMGroup, "com.pulumi"),
		GoModule:   cmp.Or(p.given.GoModule, pulumi.GoModule(p.Name)),
		PluginURL:  p.given.PluginURL,
	}
}

// check allows only what registries do. Generators write these into code and build files without escaping them.
func (c Coordinates) check() error {
	problems := []error{names.CheckPythonModule(c.PythonModule())}
	for _, rule := range []struct{ value, pattern, complaint string }{
		{c.NPMName, `(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*`, "an npm name, such as @acme/policies"},
		{c.PythonName, `[a-z][a-z0-9]*([_-][a-z0-9]+)*`, "a Python name in lower case, such as acme-policies"},
		{c.JVMGroup, `[A-Za-z][\w-]*(\.\w[\w-]*)*`, "a Maven group, such as com.acme"},
		{c.GoModule, `[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+(/\w[\w.~-]*)*`, "a Go module path, such as example.com/acme/policies"},
	} {
		if rule.value != "" && !regexp.MustCompile(`^`+rule.pattern+`$`).MatchString(rule.value) {
			problems = append(problems, fmt.Errorf("%q is not %s", rule.value, rule.complaint))
		}
	}
	// The URL is not quoted, since it may hold a password.
	if c.PluginURL != "" && !regexp.MustCompile(`^(https?|github|gitlab)://[\w.:\[\]-]+(/[\w.~/%+=:,${}-]*)?$`).MatchString(c.PluginURL) {
		problems = append(problems, errors.New("the plugin's URL must be https://, http://, github:// or gitlab://, a host and a path, "+
			"with no credentials, query, space or quote"))
	}
	return errors.Join(problems...)
}

func checkVersion(version string) error {
	if _, err := semver.Parse(version); err != nil {
		return fmt.Errorf("%q is not a version, such as 1.2.0: %w", version, err)
	}
	return nil
}

package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/crd"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/jsonschema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/openapi"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Sources says what a package is made from. With no Paths, Documents or Models, that is the built-in groups.
// Where sources describe the same kind, Models win over CustomResourceDefinitions, and those over OpenAPI.
type Sources struct {
	// Name is the package's. The default is the provider's own.
	Name string
	// Paths are files and folders of OpenAPI documents and CustomResourceDefinitions. "-" is Stdin.
	Paths []string
	Stdin io.Reader
	// Documents are more such files, by the name to use in errors.
	Documents map[string][]byte
	Models    []*model.API
	// Groups, when set, are the only ones to keep. The core group is "core".
	Groups []string
	// Kinds, when set, are the only ones to keep: names or plurals, each with an optional ".group".
	Kinds []string
	Share Share
	// Version is the package's. The default is the plugin's.
	Version     string
	Coordinates Coordinates
	// Folder, when set, is where the package was generated before, or will be. What has a name there keeps it.
	Folder string
	// Warn, when set, is called for input that is left out.
	Warn func(message string)
}

// Share says which fields of one shape have one type, where the source does not name it.
type Share string

// The ways to share. The default is by shape.
const (
	// ShareByShape gives one type to all such fields in a version of a group.
	ShareByShape Share = "by-shape"
	// ShareByField gives one type to those that also have one name.
	ShareByField Share = "by-field"
)

// Load makes a package. Its error lists every fault of the input, each with its file and line.
func Load(sources Sources) (*Package, error) {
	pkg, err := Builtin()
	if err != nil {
		return nil, err
	}
	own := len(sources.Paths)+len(sources.Documents)+len(sources.Models) == 0
	name, version := cmp.Or(sources.Name, pkg.Name), cmp.Or(sources.Version, pkg.Version)
	// An SDK without a parameter asks for the plugin of its own name and version.
	parameterized := !own || name != pkg.Name || version != pkg.Version
	pkg.Name, pkg.Version, pkg.given = name, version, sources.Coordinates
	if err := errors.Join(names.CheckPackage(name), checkVersion(version), sources.Coordinates.check(), sources.Share.check()); err != nil {
		return nil, err
	}
	if !own {
		if pkg.API, err = sources.read(pkg.API); err != nil {
			return nil, err
		}
	}
	if err := sources.options().Apply(pkg.API); err != nil {
		return nil, err
	}
	pkg.API.Types = graph.Used(pkg.API)
	if err := graph.Check(pkg.API); err != nil {
		return nil, err
	}
	if sources.Folder == "" {
		names.EscapeFields(pkg.API, nil)
	} else if err := pkg.keepNames(sources.Folder, parameterized); err != nil {
		return nil, err
	}
	if parameterized {
		pkg.Parameter, err = pkg.encode()
	}
	return pkg, err
}

func (s Share) check() error {
	if s != "" && s != ShareByShape && s != ShareByField {
		return fmt.Errorf("%q is not a way to share types: choose %s or %s", s, ShareByShape, ShareByField)
	}
	return nil
}

func (s Sources) options() jsonschema.Options {
	return jsonschema.Options{Selection: graph.Selection{Groups: s.Groups, Kinds: s.Kinds}, ShareByField: s.Share == ShareByField}
}

// read merges the sources. From the built-in API they get the types of object metadata that they lack.
func (s Sources) read(builtin *model.API) (*model.API, error) {
	documents, unreadable := s.documents()
	only := func(is func(manifest.Document) bool) []manifest.Document {
		return slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool { return !is(d) })
	}
	if s.Warn == nil {
		s.Warn = func(string) {}
	}
	custom, badDefinitions := crd.Read(only(crd.Is), s.options(), s.Warn)
	served, badDocuments := openapi.Read(only(openapi.Is), s.options())
	if err := errors.Join(unreadable, badDefinitions, badDocuments); err != nil {
		return nil, err
	}
	if err := s.checkNamedFiles(documents); err != nil {
		return nil, err
	}
	api := graph.Merge(append(slices.Clone(s.Models), custom, served)...)
	if len(api.Kinds) == 0 {
		return nil, fmt.Errorf("found no kind to generate in %q: expected a CustomResourceDefinition with a served version, "+
			"or a Kubernetes OpenAPI document", slices.Concat(s.Paths, slices.Sorted(maps.Keys(s.Documents))))
	}
	for id, t := range builtin.Types {
		if module, _ := id.Split(); module == "meta/v1" && api.Types[id] == nil {
			api.Types[id] = t
		}
	}
	return api, nil
}

func (s Sources) documents() ([]manifest.Document, error) {
	var documents []manifest.Document
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(s.Documents)) {
		parsed, err := manifest.Parse(name, s.Documents[name])
		documents, problems = append(documents, parsed...), append(problems, err)
	}
	if s.Stdin == nil && slices.Contains(s.Paths, "-") {
		return nil, errors.New("there is no standard input to read here; name a file or a folder")
	}
	read, err := manifest.Read(s.Paths, s.Stdin)
	return append(documents, read...), errors.Join(append(problems, err)...)
}

// checkNamedFiles refuses a file that was asked for by name and holds nothing of Kubernetes. A folder may hold
// anything, and objects of other kinds are skipped.
func (s Sources) checkNamedFiles(documents []manifest.Document) error {
	useful := map[string]bool{}
	for _, document := range documents {
		useful[document.File] = useful[document.File] || document.Object["kind"] != nil || openapi.Is(document)
	}
	var problems []error
	for _, path := range s.Paths {
		isUseful, hasDocuments := useful[path]
		if info, err := os.Stat(path); err != nil || info.IsDir() || isUseful {
			continue
		}
		if hasDocuments {
			problems = append(problems, fmt.Errorf("%s:1: this is neither an OpenAPI document nor a CustomResourceDefinition", path))
		} else {
			problems = append(problems, fmt.Errorf("%s:1: the file is empty: expected an OpenAPI document or a CustomResourceDefinition", path))
		}
	}
	return errors.Join(problems...)
}

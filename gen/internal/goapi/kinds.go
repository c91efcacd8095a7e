package goapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// decode reads one of the model's raw values, which may be absent.
func decode[T any](raw json.RawMessage) (value T, err error) {
	if len(raw) > 0 {
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}

func embedded(name, tag string) model.GoField {
	return model.GoField{Type: model.GoType{Import: metaPath, Name: name, Copy: model.GoCopyInto}, Tag: jsonTag(tag)}
}

func typeMeta() model.GoField {
	return model.GoField{Type: model.GoType{Import: metaPath, Name: "TypeMeta"}, Tag: jsonTag(",inline")}
}

// addList registers the kind's list, and declares it unless a Go source has.
func (p *plan) addList(kind model.Kind) error {
	serving, err := decode[apiextensionsv1.CustomResourceDefinitionSpec](kind.Serving)
	if err != nil {
		return err
	}
	item := p.goNames[kind.Type]
	name := item + "List"
	if d := p.declarations[name]; d == nil || !slices.ContainsFunc(d.Fields, isListMeta) {
		name = p.names.claim(name)
		p.declare(model.GoDeclaration{
			Name:        name,
			Description: cmp.Or(kind.ListDescription, name+" is a list of "+item+" objects."),
			Fields: []model.GoField{
				typeMeta(),
				embedded("ListMeta", "metadata,omitempty"),
				{Name: "Items", Type: model.GoType{Elem: &model.GoType{Name: item}}, Tag: jsonTag("items")},
			},
		})
	}
	p.objects = append(p.objects, object{cmp.Or(serving.Names.ListKind, kind.Name+"List"), name})
	return nil
}

func isListMeta(field model.GoField) bool {
	return field.Name == "" && field.Type.Name == "ListMeta"
}

func (p *plan) declareKind(kind model.Kind) error {
	source := p.api.Types[kind.Type]
	d := p.declare(model.GoDeclaration{
		Name:        p.goNames[kind.Type],
		Description: source.Description,
		Fields:      []model.GoField{typeMeta(), embedded("ObjectMeta", "metadata,omitempty")},
	})
	if kind.Deprecation != "" {
		d.Description += "\n\nDeprecated: " + kind.Deprecation
	}
	if err := p.addFields(d, source, true); err != nil {
		return err
	}
	root, err := decode[apiextensionsv1.JSONSchemaProps](kind.Validation)
	if err != nil {
		return err
	}
	d.require(root.Required)
	serving, err := decode[apiextensionsv1.CustomResourceDefinitionSpec](kind.Serving)
	if err != nil {
		return err
	}
	d.Markers = slices.Concat(d.Markers, ruleMarkers(root.XValidations), []string{resourceMarker(kind, serving.Names)})
	if p.isStored(kind) {
		d.Markers = append(d.Markers, "+kubebuilder:storageversion")
	}
	for _, served := range serving.Versions {
		d.Markers = append(d.Markers, versionMarkers(served)...)
	}
	return nil
}

// require marks the fields that the CRD requires, but that the model makes optional for SDKs.
func (d *declaration) require(required []string) {
	for i, field := range d.Fields {
		name, options, _ := strings.Cut(reflect.StructTag(field.Tag).Get("json"), ",")
		if strings.HasPrefix(options, "omit") && slices.Contains(required, name) {
			others := slices.DeleteFunc(field.Markers, func(m string) bool { return m == "+optional" })
			d.Fields[i].Markers = append(others, "+required")
		}
	}
}

// isStored picks the one version that controller-gen needs marked: the source's, or else the most mature.
func (p *plan) isStored(kind model.Kind) bool {
	best := kind
	for _, other := range p.api.Kinds {
		if other.Group != kind.Group || other.Name != kind.Name {
			continue
		}
		serving, err := decode[apiextensionsv1.CustomResourceDefinitionSpec](other.Serving)
		if err == nil && len(serving.Versions) > 0 && serving.Versions[0].Storage {
			return other.Version == kind.Version
		}
		if version.CompareKubeAwareVersionStrings(other.Version, best.Version) > 0 {
			best = other
		}
	}
	return best.Version == kind.Version
}

func resourceMarker(kind model.Kind, names apiextensionsv1.CustomResourceDefinitionNames) string {
	scope := apiextensionsv1.ClusterScoped
	if kind.Namespaced {
		scope = apiextensionsv1.NamespaceScoped
	}
	return marker("+kubebuilder:resource",
		argument("path", kind.Plural), argument("singular", names.Singular), "scope="+string(scope),
		argument("shortName", names.ShortNames...), argument("categories", names.Categories...))
}

func versionMarkers(served apiextensionsv1.CustomResourceDefinitionVersion) (markers []string) {
	if served.Deprecated {
		markers = append(markers, marker("+kubebuilder:deprecatedversion", pointerArgument("warning", served.DeprecationWarning)))
	}
	if sub := served.Subresources; sub != nil && sub.Status != nil {
		markers = append(markers, "+kubebuilder:subresource:status")
	}
	if sub := served.Subresources; sub != nil && sub.Scale != nil {
		markers = append(markers, marker("+kubebuilder:subresource:scale",
			argument("specpath", sub.Scale.SpecReplicasPath), argument("statuspath", sub.Scale.StatusReplicasPath),
			pointerArgument("selectorpath", sub.Scale.LabelSelectorPath)))
	}
	for _, column := range served.AdditionalPrinterColumns {
		text := marker("+kubebuilder:printcolumn",
			argument("name", column.Name), argument("type", column.Type), argument("JSONPath", column.JSONPath),
			argument("description", column.Description), argument("format", column.Format))
		if column.Priority != 0 {
			text += fmt.Sprintf(",priority=%d", column.Priority)
		}
		markers = append(markers, text)
	}
	for _, field := range served.SelectableFields {
		markers = append(markers, marker("+kubebuilder:selectablefield", argument("JSONPath", field.JSONPath)))
	}
	return markers
}

// marker joins a marker's name and those of its arguments that are not empty.
func marker(name string, arguments ...string) string {
	arguments = slices.DeleteFunc(arguments, func(argument string) bool { return argument == "" })
	if len(arguments) == 0 {
		return name
	}
	return name + ":" + strings.Join(arguments, ",")
}

// argument is empty if there is no value.
func argument(name string, values ...string) string {
	if strings.Join(values, "") == "" {
		return ""
	}
	return name + "=" + quoteAll(values)
}

func pointerArgument[T ~string](name string, value *T) string {
	if value == nil {
		return ""
	}
	return argument(name, string(*value))
}

func quoteAll(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, ";")
}

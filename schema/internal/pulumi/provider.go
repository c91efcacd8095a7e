package pulumi

import (
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

const rootModule = "index"

func (b *builder) addProvider() {
	config := b.settings(settings.All, names.Scopes{}.Of(rootModule))
	b.spec.Config.Variables = config
	b.spec.Provider = resourceSpec{InputProperties: config, objectSpec: objectSpec{Type: "object",
		Description: "The provider of the " + b.Name + " package. Its config is its own: no other package's applies to it."}}
}

func (b *builder) settings(all []settings.Setting, scope *names.Scope) map[string]propertySpec {
	properties := map[string]propertySpec{}
	for _, setting := range all {
		properties[setting.Name] = propertySpec{typeSpec: b.settingType(setting, scope), Description: setting.Description, Secret: setting.Secret}
	}
	return properties
}

func (b *builder) settingType(setting settings.Setting, scope *names.Scope) typeSpec {
	if setting.Values == nil && setting.Fields == nil {
		return typeSpec{Type: string(setting.Type)}
	}
	name := scope.Type(setting.Name)
	named := Token(b.Name, rootModule, name)
	b.spec.Types[named] = objectSpec{Type: string(setting.Type), Description: setting.Description,
		Properties: b.settings(setting.Fields, scope), Enum: members(&model.Type{Enum: setting.Values}, scope.Members(name, setting.Values, nil))}
	return refTo(named)
}

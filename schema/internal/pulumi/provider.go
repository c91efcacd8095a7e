package pulumi

import (
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
)

const rootModule = "index"

func (b *builder) addProvider() {
	config := b.settings(settings.All)
	b.spec.Config.Variables = config
	b.spec.Provider = resourceSpec{InputProperties: config, objectSpec: objectSpec{Type: "object",
		Description: "The provider of the " + b.Name + " package. Its config is its own: no other package's applies to it."}}
}

func (b *builder) settings(all []settings.Setting) map[string]propertySpec {
	properties := map[string]propertySpec{}
	for _, setting := range all {
		properties[setting.Name] = propertySpec{typeSpec: b.settingType(setting), Description: setting.Description, Secret: setting.Secret}
	}
	return properties
}

func (b *builder) settingType(setting settings.Setting) typeSpec {
	if setting.Values == nil && setting.Fields == nil {
		return typeSpec{Type: string(setting.Type)}
	}
	scope := b.scopes.Of(rootModule)
	name := scope.Type(setting.Name)
	named := token(b.Name, rootModule, name)
	b.spec.Types[named] = objectSpec{Type: string(setting.Type), Description: setting.Description,
		Properties: b.settings(setting.Fields), Enum: members(scope, name, setting.Values)}
	return refTo(named)
}

package importing

import (
	"encoding/json"
	"slices"
	"strings"
)

// claim is what one field manager owns inside a value, in the form of a managedFields entry's fieldsV1.
type claim struct {
	manager string
	fields  object
}

type claims []claim

func claimsOn(live object) claims {
	entries, _ := child(live, "metadata")["managedFields"].([]any)
	var all claims
	for _, entry := range entries {
		entry, _ := entry.(object)
		manager, _ := entry["manager"].(string)
		all = append(all, claim{manager, child(entry, "fieldsV1")})
	}
	return all
}

// under returns the claims on a field, or on anything inside it.
func (all claims) under(name string) claims {
	var inner claims
	for _, c := range all {
		if fields := child(c.fields, "f:"+name); fields != nil {
			inner = append(inner, claim{c.manager, fields})
		}
	}
	return inner
}

// byEntry returns the claims on the entries of a list that merges by keys, by [entryKey].
func (all claims) byEntry(keys []string) map[string]claims {
	entries := map[string]claims{}
	for _, c := range all {
		for step := range c.fields {
			var key object
			if text, isKey := strings.CutPrefix(step, "k:"); isKey && json.Unmarshal([]byte(text), &key) == nil {
				id := entryKey(key, keys)
				entries[id] = append(entries[id], claim{c.manager, child(c.fields, step)})
			}
		}
	}
	return entries
}

func entryKey(entry object, keys []string) string {
	parts := make([]any, len(keys))
	for i, key := range keys {
		parts[i] = entry[key]
	}
	text, _ := json.Marshal(parts) // They came from JSON.
	return string(text)
}

// addressAuthors returns the claims on the address in a webhook's clientConfig.
func (all claims) addressAuthors() claims {
	return slices.Concat(all.under("url"), all.under("service").under("name"))
}

// disjointFrom reports whether both values have known managers, and none in common.
func (all claims) disjointFrom(authors claims) bool {
	return len(all) > 0 && len(authors) > 0 && !slices.ContainsFunc(all, func(c claim) bool {
		return slices.ContainsFunc(authors, func(author claim) bool { return author.manager == c.manager })
	})
}

// stripFilledIn removes, in place, each caBundle that an injector such as cert-manager filled in, and the rules that a
// controller did. They are recognised by having other managers than the webhook's url or service.
func (t Type) stripFilledIn(v any, owners claims) {
	if len(owners) == 0 {
		return
	}
	switch v := v.(type) {
	case object:
		if owners.under("caBundle").disjointFrom(owners.addressAuthors()) {
			delete(v, "caBundle")
		}
		// kubectl counts as an injector of a caBundle, since Jobs use it so. Rules that it wrote are a person's edit,
		// and stay.
		rules := owners.under("rules")
		byHand := slices.ContainsFunc(rules, func(c claim) bool { return IsDeployTool(c.manager) })
		if t.inAdmissionGroup() && !byHand && rules.disjointFrom(owners.under("clientConfig").addressAuthors()) {
			delete(v, "rules")
		}
		for name, element := range v {
			t.field(name).stripFilledIn(element, owners.under(name))
		}
	case []any:
		entries := owners.byEntry(t.shape.MergeKeys)
		for _, entry := range v {
			if entry, ok := entry.(object); ok {
				t.elem().stripFilledIn(entry, entries[entryKey(entry, t.shape.MergeKeys)])
			}
		}
	}
}

// injectors are the annotations that ask a controller for a caBundle.
var injectors = []string{
	"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret", "cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// StripInjectedBundles removes, in place, the bundles of a webhook configuration whose annotations ask for them.
func StripInjectedBundles(obj map[string]any) {
	annotations := child(obj, "metadata", "annotations")
	if slices.ContainsFunc(injectors, func(name string) bool { return annotations[name] != nil && annotations[name] != "false" }) {
		for _, webhook := range webhooksOf(obj) {
			delete(child(webhook, "clientConfig"), "caBundle")
		}
	}
}

// stripNotInLastApplied removes, in place, the bundles and rules that kubectl's copy of the manifest does not have.
func stripNotInLastApplied(obj object) {
	text, _ := child(obj, "metadata", "annotations")[LastApplied].(string)
	var manifest object
	if json.Unmarshal([]byte(text), &manifest) != nil {
		return
	}
	live := webhooksOf(obj)
	for name, applied := range webhooksOf(manifest) {
		if bundle, _ := child(applied, "clientConfig")["caBundle"].(string); bundle == "" {
			delete(child(live[name], "clientConfig"), "caBundle")
		}
		if rules, _ := applied["rules"].([]any); len(rules) == 0 {
			delete(live[name], "rules")
		}
	}
}

func webhooksOf(obj object) map[string]object {
	list, _ := obj["webhooks"].([]any)
	webhooks := map[string]object{}
	for _, entry := range list {
		webhook, _ := entry.(object)
		name, _ := webhook["name"].(string)
		webhooks[name] = webhook
	}
	return webhooks
}

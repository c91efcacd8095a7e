package explainer

import "regexp"

const hidden = "(secret)"

var (
	// pathRoot is the name that a path starts at.
	pathRoot = regexp.MustCompile(`^\w+`)
	// publicField is a path to a part of a Secret that is not secret. Annotations may hold a copy of its data.
	publicField = regexp.MustCompile(`^\w+\.\??(apiVersion|kind|type|immutable|metadata\.\??(name|namespace|labels))\b`)
)

// canReadSecret reports whether the current expressions can read a secret.
func (r *Recorder) canReadSecret() bool {
	return r.SecretObject || r.copiedSecret || r.current.SecretParameter
}

// mayBeSecret reports whether the value at a path is to be hidden. An empty path is a value from anywhere.
func (r *Recorder) mayBeSecret(path string) bool {
	switch pathRoot.FindString(path) {
	case "request", "namespaceObject":
		return false
	case "object", "oldObject":
		return r.copiedSecret || r.SecretObject && !publicField.MatchString(path)
	case "params":
		return r.current.SecretParameter && !publicField.MatchString(path)
	}
	return r.canReadSecret()
}

package lifecycle

import (
	"encoding/base64"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// request returns what is sent for the inputs. A Secret's stringData goes as data, where the server would move it
// without moving its ownership.
func (op *Operation) request(inputs value.Object) value.Object {
	request := op.Node.Declared(inputs)
	if texts, isMap := request["stringData"].(value.Object); isMap && op.Node.Traits().SecretData {
		for key, entry := range texts {
			if text, isText := entry.(string); isText {
				op.set(request, fields.Child(fields.Child(nil, "data"), key), base64.StdEncoding.EncodeToString([]byte(text)))
				delete(texts, key)
			}
		}
		if len(texts) == 0 {
			delete(request, "stringData")
		}
	}
	return request
}

// asDeclared returns live with the keys that the inputs have in a Secret's stringData moved back there.
func (op *Operation) asDeclared(live, inputs value.Object) value.Object {
	if !op.Node.Traits().SecretData {
		return live
	}
	live = value.Clone(live)
	for key := range value.At[value.Object](inputs, "stringData") {
		encoded, present := value.At[value.Object](live, "data")[key].(string)
		if text, err := base64.StdEncoding.DecodeString(encoded); present && err == nil {
			op.set(live, fields.Child(fields.Child(nil, "stringData"), key), strings.ToValidUTF8(string(text), "\uFFFD"))
		}
	}
	return live
}

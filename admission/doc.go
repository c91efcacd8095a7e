// Package admission says what a Kubernetes API server would do with a request, without a server.
//
// An [Engine] is a simulated cluster. [New] makes one from plain objects: policies, bindings, webhook
// configurations, and whatever they consult. [Engine.Evaluate] sends it one [Request], which goes the server's way:
//
//  1. The object is decoded and defaulted. A new one gets what the server's default plugins add.
//  2. The mutating phase runs: your plugins, MutatingAdmissionPolicy, and the matching of mutating webhooks. If it
//     changed the object, it runs once more.
//  3. The object is prepared for storage.
//  4. The validating phase runs: your plugins, ValidatingAdmissionPolicy, and the matching of validating webhooks.
//
// The plugins are those of k8s.io/apiserver. No webhook is called: the [Result] lists those that would be, and its
// verdict takes each of them to admit the object unchanged.
//
// Some things cannot be known beforehand, such as the UID that a server will assign, or a value marked with
// [UnknownValue]. The engine notices when an expression or a selector reads one, and answers [Unknown] with the
// reason. Every other verdict holds whatever those values turn out to be.
package admission

// Package admission says what a Kubernetes API server would do with a request, without a server.
//
// An [Engine] is a simulated cluster. [New] makes one from plain objects: policies, bindings, webhook configurations,
// and whatever they consult. [Engine.Evaluate] sends it one [Request], which takes the same steps as on a server:
//
//  1. The request is routed to a resource or a subresource, and its object is decoded and defaulted.
//  2. The mutating phase runs: the server's default plugins, your plugins, MutatingAdmissionPolicy, and the matching of
//     mutating webhooks. If it changed the object, it runs once more.
//  3. The object is prepared for storage, and validated.
//  4. The validating phase runs: the default plugins, your plugins, ValidatingAdmissionPolicy, and the matching of
//     validating webhooks.
//  5. If [Request.Pods] is set, what the object's controller would create goes the same way.
//
// The defaults, conversions, strategies, validation and plugins are those of k8s.io/kubernetes and k8s.io/apiserver.
// No webhook is called: the [Result] lists those that would be, and its verdict takes each of them to admit the object
// unchanged. [NewAuthorizer] answers permission checks from roles or a live server, and [SetKubernetesVersion] chooses
// the feature gates.
//
// Some things cannot be known beforehand, such as the UID that a server will assign, or a value marked with
// [UnknownValue]. The engine notices when an expression or a selector reads one, and answers [Unknown] with the
// reason. Every other verdict holds whatever those values turn out to be, unless they make a match condition fail
// to evaluate: one that reads an unknown value is taken to be true or false.
package admission

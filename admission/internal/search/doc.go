// Package search makes valid requests that take a policy through its branches, and runs them.
//
// A [Cluster] pairs the policies among some objects with their bindings, and judges a [Request] with the engine.
//
// A [Search] starts from the smallest valid object of each kind that its policies match. An edit makes one field that
// they read absent, empty, or a value at or around the constants that they compare it with. The guide runs the
// policies' CEL on each edited request, which is cheap, and tells whether some part of an expression had a result that
// it never had before. If so, and if the server's validation accepts the request, it is kept and edited further.
//
// The guide only steers. Whether a request is valid, and what becomes of it, is always the engine's answer. A search
// has no randomness and no clock, and is bounded by counts: the same objects give the same requests.
//
// To compare two versions of a policy, search them together. A request is then kept whenever the two give a pair of
// results that they have not given before.
package search

// Package lint finds what is wrong with admission and policy objects before a cluster sees them.
//
// A [Rule] names one sort of mistake, and a [Finding] is one place where an object makes it. Objects are plain
// maps, as JSON decodes them. [Object], [Patch] and [CustomResource] judge one object alone. [Objects] judges
// several together, which adds the rules that compare them.
//
// A caller may mark values that are not known yet with admission.UnknownValue, or leave them out and name their paths,
// such as webhooks[0].clientConfig.caBundle. No finding rests on them.
//
// What a server would refuse is found by the server's own validation. The other rules are ours. Those that say
// what a policy does with a request search for one, run it on the engine of package admission, and give it as the
// finding's example.
//
// Nothing here opens a file or a socket, or changes an object. All of it is safe for concurrent use.
package lint

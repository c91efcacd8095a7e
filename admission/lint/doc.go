// Package lint finds what is wrong with admission and policy objects before a cluster sees them.
//
// A [Rule] names one sort of mistake, and a [Finding] is one place where an object makes it. Objects are plain
// maps, as JSON decodes them. [Object], [Patch] and [CustomResource] judge one object alone. [Objects] judges
// several together, which adds the rules that compare them.
//
// A caller may name paths whose values are not known yet, such as webhooks[0].clientConfig.caBundle. Those
// values are absent from the object, or nil in a list, and no finding rests on them.
//
// Nothing here opens a file or a socket, or changes an object. All of it is safe for concurrent use.
package lint

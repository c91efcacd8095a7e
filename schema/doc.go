// Package schema says what an API is, and what it looks like as a Pulumi package.
//
// A [Package] is a named and versioned [model.API]. [Builtin] returns the provider's own. [Load] makes one from
// OpenAPI documents, CustomResourceDefinitions or other models; such a package is parameterized, which means that
// its SDKs carry the model, and hand it to the provider, which opens it with [FromParameter].
//
// Each kind is three resources, one for each [Variant], and a function that looks it up. [Package.Token],
// [Package.Resource] and [Package.Lookup] translate between kinds and Pulumi's tokens, and [Package.Schema] writes
// the schema that SDKs are generated from.
//
// Names come from the API alone, unless [Sources.Folder] is set: then whatever has a name in that folder's
// [LockFile] keeps it. The parameter stores the names, so the provider never chooses them again.
package schema

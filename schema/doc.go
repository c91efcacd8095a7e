// Package schema says what an API is, and what it looks like as a Pulumi package.
//
// A [Package] is a named and versioned [model.API]. [Builtin] returns the provider's own. [Load] makes one from
// OpenAPI documents, CustomResourceDefinitions or other models; such a package is parameterized, which means that
// its SDKs carry the model, and hand it to the provider, which opens it with [FromParameter].
//
// Each kind is three resources, one for each [Variant]. [Package.Token] and [Package.Resource] translate between
// kinds and Pulumi's type tokens, and [Package.Schema] writes the schema that SDKs are generated from.
package schema

// Package compare says whether a change to policies, bindings, parameters and webhook configurations makes admission
// weaker or stricter. It compares what they mean, and not how they are written.
//
// Each side is reduced to guards. A guard is a policy with one binding, or a webhook. It has a scope, which is a set of
// requests; a strength, from its validationActions and failurePolicy; and content. Its content is its checks
// (validations and audit annotations) and the settings that affect them all, such as match conditions and parameters.
//
// A guard of one side is lost where no guard of the other applies the same check as strongly. What the old side loses is
// weaker, and what the new side would lose on the way back is stricter, so one piece of code finds both. Scope and
// strength are decided exactly. Edited content is decided by a search for a request that tells the versions apart, and is
// undecided if there is none. A search can miss a request, so no result says that a change is safe.
package compare

// Package checker loads objects from files and live clusters, and passes them to package admission. lint, eval and the
// policy pack all go through it, so they know the same things about a cluster.
//
// A [Cluster] is that knowledge: objects from files, which override those that a [Live] cluster has. [Cluster.Lint]
// runs the lint rules among them, and [Cluster.Engine] simulates a server that holds them. Only what the rules and
// policies consult is read from a live cluster.
//
// [Lint], [Eval], [Test] and [Diff] are the commands, from paths to a report.
package checker

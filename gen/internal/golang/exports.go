package golang

// Pins returns what follows the module line in the go.mod of an SDK, and its go.sum. A program needs the same.
func Pins() (goMod, goSum string) { return requirements, checksums }

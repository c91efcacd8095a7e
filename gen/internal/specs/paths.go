package specs

import "strings"

// WithSlashes takes the results of one of Pulumi's generators, which on Windows join some paths with backslashes.
// No name of ours holds one.
func WithSlashes(files map[string][]byte, err error) (map[string][]byte, error) {
	slashed := make(map[string][]byte, len(files))
	for name, content := range files {
		slashed[strings.ReplaceAll(name, `\`, "/")] = content
	}
	return slashed, err
}

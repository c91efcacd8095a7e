package celcheck

import (
	"sync"

	"github.com/google/cel-go/cel"
)

// Untyped returns an environment that parses and runs an expression of any role, without checking its types.
var Untyped = sync.OnceValues(func() (*cel.Env, error) {
	return newScope(Policy{HasParams: true}, nil, nil).env(JSONPatch)
})

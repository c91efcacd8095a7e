package provider_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// world is what the cluster must hold: the program's webhooks, and what others have put into them.
type world struct {
	*fixture
	random *rand.Rand
	name   string
	// timeouts has each declared webhook. Zero leaves the timeout to its default.
	timeouts          map[string]int
	injected, guarded map[string]bool
	patched           bool
}

// The model test covers far more, but not through the real engine, and with no fault but a kill.
func TestRandomFaultsUnderTheEngine(t *testing.T) {
	w := &world{
		fixture: setUp(t), random: rand.New(rand.NewPCG(*seed, 0)), name: "random-x",
		timeouts: map[string]int{"a": 0, "b": 5}, injected: map[string]bool{}, guarded: map[string]bool{},
	}
	w.run()
}

func (w *world) run() {
	proxy := w.viaProxy()
	faults := []harness.Fault{nil, status(http.StatusTooManyRequests), status(http.StatusBadGateway), status(http.StatusUnauthorized), cutAfterCommit, afterCommit(w.killable())}
	w.apply("helm", configuration(w.name+"-theirs", hook("a", "failurePolicy: Ignore")))
	for step := range 8 {
		if step > 0 {
			w.foreignWrite()
			w.editProgram()
		}
		fault := w.random.IntN(len(faults))
		w.t.Logf("step %d: webhooks %v, injected %v, patched %v, fault %d", step, w.timeouts, w.injected, w.patched, fault)
		w.declareProgram()
		if faults[fault] != nil {
			proxy.Inject(onFirstWrites(w.random.Int32N(2)+1, onPath(w.name, faults[fault])))
			w.Up() // it may fail
			proxy.Inject(nil)
		}
		w.Up(fmt.Sprint("--refresh=", w.random.IntN(2) == 0)).OK()
		w.check()
		w.requireSettled()
	}
	w.Destroy().OK()
	require.Equal(w.t, []string{w.name + "-theirs"}, w.names(w.name))
	require.Equal(w.t, "Ignore", w.field(w.name+"-theirs", "webhooks[0].failurePolicy"))
}

func (w *world) declared() []string { return slices.Sorted(maps.Keys(w.timeouts)) }

func (w *world) foreignWrite() {
	declared := w.declared()
	webhook := declared[w.random.IntN(len(declared))]
	manager := []string{"cainjector", "kubectl-patch", "pulumi-kubernetes", "helm"}[w.random.IntN(4)] + "-" + webhook
	switch w.random.IntN(5) {
	case 0:
		w.edit(manager, w.name, webhook, "clientConfig: {caBundle: "+bundle+"}")
		w.injected[webhook] = true
	case 1, 2:
		w.apply(manager, configuration(w.name, "{name: "+webhook+".example.com, clientConfig: {caBundle: "+bundle+"}}"))
		w.injected[webhook] = true
	case 3:
		w.edit(manager, w.name, webhook, "matchConditions: [{name: theirs, expression: 'true'}]")
		w.guarded[webhook] = true
	}
}

func (w *world) editProgram() {
	webhook := string(rune('a' + w.random.IntN(4)))
	if _, declared := w.timeouts[webhook]; declared && len(w.timeouts) > 1 && w.random.IntN(2) == 0 {
		delete(w.timeouts, webhook)
		delete(w.injected, webhook)
		delete(w.guarded, webhook)
	} else {
		w.timeouts[webhook] = w.random.IntN(4) * 5
	}
	w.patched = w.patched != (w.random.IntN(3) == 0)
}

func (w *world) declareProgram() {
	var hooks []string
	for _, webhook := range w.declared() {
		if timeout := w.timeouts[webhook]; timeout == 0 {
			hooks = append(hooks, hook(webhook))
		} else {
			hooks = append(hooks, hook(webhook, fmt.Sprint("timeoutSeconds: ", timeout)))
		}
	}
	w.random.Shuffle(len(hooks), func(i, j int) { hooks[i], hooks[j] = hooks[j], hooks[i] })
	declarations, patched := []declaration{object("r", configuration(w.name, hooks...))}, w.patched
	w.Program = func(ctx *pulumi.Context) error {
		first, err := declarations[0].register(ctx)
		if err == nil && patched {
			_, err = patch("p", configuration(w.name+"-theirs"+forced, "{name: a.example.com, failurePolicy: Fail}")).register(ctx, pulumi.DependsOn([]pulumi.Resource{first}))
		}
		return err
	}
}

func (w *world) check() {
	live := w.field(w.name, "webhooks").([]any)
	require.Len(w.t, live, len(w.timeouts))
	for _, entry := range live {
		webhook := at(entry, "name").(string)[:1]
		require.Contains(w.t, w.timeouts, webhook)
		require.EqualValues(w.t, cmp.Or(w.timeouts[webhook], 10), at(entry, "timeoutSeconds"), webhook)
		require.Equal(w.t, w.injected[webhook], at(entry, "clientConfig.caBundle") == bundle, webhook)
		require.Equal(w.t, w.guarded[webhook], at(entry, "matchConditions") != nil, webhook)
	}
	require.Equal(w.t, w.patched, w.field(w.name+"-theirs", "webhooks[0].failurePolicy") == "Fail")
	inputs := fmt.Sprint(w.Resource("r").Inputs)
	require.NotContains(w.t, inputs, "caBundle")
	require.NotContains(w.t, inputs, "matchConditions")
}

package provider_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func (f *fixture) requireHidden(pattern string, result *harness.Result) {
	f.t.Helper()
	state, err := json.Marshal(f.State())
	require.NoError(f.t, err)
	require.NotRegexp(f.t, pattern, result.Output+string(state))
}

func TestASecretIsSecretInEveryResourceOfItsObject(t *testing.T) {
	f := setUp(t)
	program := func(timeout string) *fixture {
		hooks := []string{hook("a", "clientConfig: {url: 'secret:https://127.0.0.1:9/hunter2'}"), hook("b", "timeoutSeconds: "+timeout)}
		return f.declare(
			object("r", configuration("shared-secret", hooks...)),
			patch("p", configuration("shared-secret, labels: {token: 'secret:swordfish'}", "{name: a.example.com, timeoutSeconds: "+timeout+"}")).dependingOn("r"),
		)
	}
	f.requireHidden("hunter2|swordfish", program("1").Up("--diff").OK())
	f.requireHidden("hunter2|swordfish", program("2").Up("--diff", "--refresh").OK())

	f.edit("rotator", "shared-secret", "a", "clientConfig: {url: 'https://127.0.0.1:9/rotated'}")
	f.requireHidden("hunter2|swordfish|rotated", program("3").Up().Fails(`the program has [secret], and "rotator" set [secret]`))
}

func TestNoPartOfASecretExpressionIsPrinted(t *testing.T) {
	f := setUp(t).unawaited()
	for _, checks := range []string{"warn", "off"} {
		f.SetConfig("k8spolicy:checks", checks)
		f.declare(
			object("lines", policy("secret-lines", `validations: [{expression: "secret:true &&\n  'hunter2' == 1 +\n"}]`)),
			object("name", policy("secret-name", "validations: [{expression: 'secret:swordfish == 1'}]")),
			object("hook", configuration("secret-condition", hook("a", "matchConditions: [{name: c, expression: 'secret:request.opensesame'}]"))),
		)
		f.requireHidden("hunter2|swordfish|opensesame", f.Up("--continue-on-error").Fails(".expression: the value is [secret]"))
	}
}

package provider_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
)

func TestIgnoringByPositionIsRefusedAndByNameWorks(t *testing.T) {
	f := setUp(t)
	open, closed := hook("open", "failurePolicy: Ignore"), hook("closed", "failurePolicy: Fail")
	byPosition := pulumi.IgnoreChanges([]string{"webhooks[*].failurePolicy"})
	f.declare(object("r", configuration("positions", open), byPosition)).Up().OK()
	f.declare(object("r", configuration("positions", closed, open), byPosition)).Preview().Fails("webhooks[0] is now another entry", "k8spolicy.io/ignore")
	f.Up().Fails("k8spolicy.io/ignore")
	require.Len(t, f.field("positions", "webhooks"), 1)

	byName := func(paths string, hooks ...string) *fixture {
		return f.declare(object("r", configuration("positions, annotations: {k8spolicy.io/ignore: '"+paths+"'}", hooks...)))
	}
	byName("webhooks[*].failurPolicy", closed, open).Preview().Fails(`there is no field "failurPolicy"`)
	const paths = "webhooks[*].failurePolicy, webhooks[name=open.example.com].rules"
	byName(paths, closed, open).Up().OK()
	require.Equal(t, "Fail", f.field("positions", "webhooks[0].failurePolicy"))

	f.edit("operator", "positions", "open", "failurePolicy: Fail, rules: []")
	byName(paths, closed, hook("open", "failurePolicy: Ignore", "rules: null")).Up("--refresh", "--expect-no-changes").OK()
	byName(paths, hook("open", "failurePolicy: Ignore", "timeoutSeconds: 3"), hook("closed", "failurePolicy: Ignore")).Up().OK()
	for _, webhook := range f.field("positions", "webhooks").([]any) {
		require.Equal(t, "Fail", at(webhook, "failurePolicy"))
		require.Equal(t, at(webhook, "name") == "open.example.com", at(webhook, "rules") == nil)
	}
}

func TestARefreshIsNotRefusedForShiftedPositions(t *testing.T) {
	f := setUp(t)
	f.declare(object("r", configuration("shortened", hook("a"), hook("b")), pulumi.IgnoreChanges([]string{"webhooks[*].failurePolicy"}))).Up().OK()
	f.edit("kubectl-patch", "shortened", "a", "$patch: delete")
	f.Refresh().OK("1 updated")
}

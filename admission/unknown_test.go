package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

type outcome struct {
	cluster, object string
	verdict         admission.Verdict
	says            string
}

func assertOutcomes(t *testing.T, config admission.Config, cases map[string]outcome) {
	for name, c := range cases {
		result := create(t, start(t, config, c.cluster), c.object)
		assert.Equal(t, c.verdict, result.Verdict, "%s: %v", name, result.Reasons)
		assert.Contains(t, strings.Join(messages(result), "\n"), c.says, name)
	}
}

const (
	allow, deny, unknown = admission.Allow, admission.Deny, admission.Unknown

	partlyKnownPod = `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web, build: UNKNOWN}},
  spec: {containers: [{name: app, image: app, args: [a, UNKNOWN]}, {name: built, image: UNKNOWN}]}}`
	limits = "paramKind: {apiVersion: v1, kind: ConfigMap}, "
	byName = "paramRef: {name: limits, parameterNotFoundAction: Deny}, "
)

func TestUnknownValuesInTheObject(t *testing.T) {
	selecting := func(labels string) string {
		return "matchResources: {objectSelector: {matchLabels: {" + labels + "}}}, "
	}
	const variable = "variables: [{name: image, expression: 'object.spec.containers[1].image'}], "
	const condition = "matchConditions: [{name: c, expression: \"object.metadata.labels.build == 'x'\"}], "
	assertOutcomes(t, admission.Config{}, map[string]outcome{
		"not read":         {check("object.spec.containers.all(c, c.name != '')"), partlyKnownPod, allow, ""},
		"denied before":    {check("object.spec.containers.all(c, c.image != 'app')"), partlyKnownPod, deny, "failed expression"},
		"denied elsewhere": {check("object.metadata.labels.build == 'x'", "false"), partlyKnownPod, deny, "labels.build is not known yet"},
		"read":             {check("object.spec.containers.all(c, c.image != 'x')"), partlyKnownPod, unknown, "object.spec.containers[1].image is not known yet"},
		"its default":      {check("object.spec.containers[1].imagePullPolicy == 'Always'"), partlyKnownPod, unknown, "imagePullPolicy"},
		"the token":        {check("has(object.spec.volumes)"), "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: UNKNOWN}}", unknown, "volumes"},
		"a host port": {check("!has(object.spec.containers[0].ports[0].hostPort)"),
			"{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {hostNetwork: UNKNOWN, containers: [{ports: [{containerPort: 80}]}]}}", unknown, "hostPort"},
		"presence":             {check("has(object.metadata.labels.build)"), partlyKnownPod, unknown, "labels.build"},
		"keys":                 {check("size(object.metadata.labels) == 2"), partlyKnownPod, unknown, "labels.build"},
		"equality":             {check("{'app': 'web'} == object.metadata.labels"), partlyKnownPod, unknown, "labels"},
		"membership":           {check("'b' in object.spec.containers[0].args"), partlyKnownPod, unknown, "args[1]"},
		"joined lists":         {check("([] + object.spec.containers).all(i, c, c.image != 'x')"), partlyKnownPod, unknown, "image"},
		"text of a list":       {check("object.spec.containers[0].args.join(',') == 'a,b'"), partlyKnownPod, unknown, "args"},
		"cached variable":      {validating("v", variable, "", "variables.image == 'x' || true", "variables.image == 'x'"), partlyKnownPod, unknown, "image"},
		"condition, passing":   {validating("v", condition, "", "true"), partlyKnownPod, allow, ""},
		"condition, failing":   {validating("v", condition, "", "false"), partlyKnownPod, unknown, "labels.build"},
		"selector, failing":    {validating("v", "", selecting("build: x"), "false"), partlyKnownPod, unknown, "labels.build"},
		"selector, ruled out":  {validating("v", "", selecting("build: x, app: db"), "false"), partlyKnownPod, allow, ""},
		"mutation reads":       {mutating("m", "Never", setLabel("b", "object.metadata.labels.build")) + check("has(object.metadata.labels.b)"), partlyKnownPod, unknown, "may be changed by"},
		"mutation tests":       {mutating("m", "Never", "JSONPatch{op: 'test', path: '/metadata/labels/build', value: 'x'}"), partlyKnownPod, unknown, "labels.build"},
		"mutation elsewhere":   {mutating("m", "Never", setLabel("b", "'x'")) + check("object.metadata.labels.b != 'x'"), partlyKnownPod, deny, "failed"},
		"mutation moves lists": {mutating("m", "Never", "JSONPatch{op: 'remove', path: '/spec/containers/0'}") + check("object.spec.containers[0].image == 'x'"), partlyKnownPod, unknown, "image"},
	})
}

func TestWhatOnlyAServerKnows(t *testing.T) {
	const (
		generated  = "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: web-}}"
		service    = "{apiVersion: v1, kind: Service, metadata: {name: web}}"
		widget     = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: web}}"
		autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 3}}"
	)
	inV1 := func(policy string) string {
		return strings.Replace(policy, "apiVersions: ['*']", "apiVersions: [v1]", 1)
	}
	assertOutcomes(t, admission.Config{}, map[string]outcome{
		"user":            {check("request.userInfo.username == 'alice'"), pod, unknown, "no user was given"},
		"user not needed": {check("object.metadata.name == 'web' || request.userInfo.username == 'alice'"), pod, allow, ""},
		"permission":      {check("authorizer.requestResource.check('get').allowed()"), pod, unknown, "permissions are not simulated"},
		"UID":             {check("object.metadata.uid != ''"), pod, unknown, "object.metadata.uid is assigned by the server"},
		"generated name":  {check("size(request.name) < 5"), generated, unknown, "request.name is assigned"},
		"cluster IP":      {check("object.spec.clusterIP != ''"), service, unknown, "clusterIP is assigned"},
		"no definition":   {check("has(object.spec)"), widget, unknown, "no CustomResourceDefinition"},
		"other group":     {strings.Replace(check("false"), "apiGroups: ['*']", "apiGroups: [apps]", 1), widget, allow, ""},
		"conversion":      {inV1(check("object.spec.maxReplicas < 5")), strings.Replace(autoscaler, "3", "UNKNOWN", 1), unknown, "is not known in autoscaling/v1"},
		"metadata only":   {inV1(check("object.metadata.name != 'web'")), autoscaler, deny, "failed"},
		"parameter kind":  {validating("v", "paramKind: {apiVersion: example.com/v1, kind: Limit}, ", byName, "true"), pod, unknown, "no Limit of example.com/v1"},
		"no parameter":    {validating("v", limits, byName, "true"), pod, deny, "no params found"},
		"bare namespace":  {check("namespaceObject.metadata.labels == {'kubernetes.io/metadata.name': 'default'}"), pod, allow, ""},
	})
}

func TestAPartlyKnownCluster(t *testing.T) {
	inNamespaces := func(label string) string {
		return "matchResources: {namespaceSelector: {matchLabels: {" + label + "}}}, "
	}
	param := func(value string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {max: " + value + "}}"
	}
	assertOutcomes(t, admission.Config{Partial: func(schema.GroupKind) bool { return true }}, map[string]outcome{
		"namespace label":   {validating("v", "", inNamespaces("env: prod"), "false"), pod, unknown, "the namespace was not given"},
		"namespace name":    {validating("v", "", inNamespaces("kubernetes.io/metadata.name: default"), "false"), pod, deny, "failed"},
		"missing parameter": {validating("v", limits, byName, "true"), pod, unknown, "may have parameters"},
		"given parameter":   {validating("v", limits, byName, "params.data.max == '1'") + param("'2'"), pod, deny, "failed"},
		"unknown parameter": {validating("v", limits, byName, "params.data.max == '1'") + param("UNKNOWN"), pod, unknown, "params.data"},
		"unknown account":   {check("has(object.spec.volumes)") + "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, automountServiceAccountToken: UNKNOWN}", pod, unknown, "service account"},
		"unknown policy":    {validating("v", "failurePolicy: UNKNOWN, ", "", "true"), pod, unknown, "part of the policy"},
		"unknown binding":   {strings.Replace(check("false"), "policyName: check", "policyName: UNKNOWN", 1), pod, unknown, "policyName"},
		"unknown webhook":   {registered("MutatingWebhookConfiguration", "w", "webhooks: [{name: w.example.com, rules: UNKNOWN}]"), pod, unknown, "its rules"},
		"unknown webhooks":  {registered("MutatingWebhookConfiguration", "w", "webhooks: UNKNOWN"), pod, unknown, "its rules"},
	})
}

func TestAnAuthorizerAnswersForAUser(t *testing.T) {
	engine := start(t, admission.Config{Authorizer: authorizerfactory.NewAlwaysDenyAuthorizer()}, check("authorizer.requestResource.check('get').allowed()"))
	result, err := engine.Evaluate(t.Context(), admission.Request{Object: objects(t, pod)[0], User: &user.DefaultInfo{Name: "alice"}})
	require.NoError(t, err)
	assert.Equal(t, deny, result.Verdict)
	assert.Equal(t, unknown, create(t, engine, pod).Verdict)
}

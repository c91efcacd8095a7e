package admission_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	core "k8s.io/api/core/v1"
	server "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/client-go/informers"
	listers "k8s.io/client-go/listers/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

const (
	replicaLimit = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: replica-limit}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]},
  validations: [{expression: object.spec.replicas <= 5}]}}`
	replicaLimitBinding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
  metadata: {name: replica-limit}, spec: {policyName: replica-limit, validationActions: [Deny]}}`
)

func ExampleEngine_Evaluate() {
	engine, err := admission.New(admission.Config{Objects: []map[string]any{fromYAML(replicaLimit), fromYAML(replicaLimitBinding)}})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	result, err := engine.Evaluate(context.Background(), admission.Request{
		Object: fromYAML("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6}}"),
		User:   admission.NewUser("alice", nil, nil),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output: deny
}

// claimsExist denies a pod that mounts a PersistentVolumeClaim which does not exist. CEL cannot look that up.
type claimsExist struct {
	*server.Handler
	claims listers.PersistentVolumeClaimLister
}

var _ initializer.WantsExternalKubeInformerFactory = (*claimsExist)(nil)

func (p *claimsExist) SetExternalKubeInformerFactory(factory informers.SharedInformerFactory) {
	p.claims = factory.Core().V1().PersistentVolumeClaims().Lister()
}

func (p *claimsExist) ValidateInitialization() error {
	if p.claims == nil {
		return errors.New("missing informer factory")
	}
	return nil
}

func (p *claimsExist) Validate(_ context.Context, a server.Attributes, _ server.ObjectInterfaces) error {
	pod, ok := a.GetObject().(*core.Pod)
	if !ok {
		return nil
	}
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			if _, err := p.claims.PersistentVolumeClaims(a.GetNamespace()).Get(claim.ClaimName); err != nil {
				return server.NewForbidden(a, err)
			}
		}
	}
	return nil
}

func ExamplePlugin() {
	engine, err := admission.New(admission.Config{
		Objects: []map[string]any{fromYAML("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}")},
		Plugins: []admission.Plugin{{Name: "ClaimsExist", Plugin: &claimsExist{Handler: server.NewHandler(server.Create)}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	for _, claim := range []string{"data", "logs"} {
		result, err := engine.Evaluate(context.Background(), admission.Request{Object: fromYAML(`{apiVersion: v1, kind: Pod,
  metadata: {name: db}, spec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: ` + claim + `}}]}}`)})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(claim, result.Verdict)
		for _, reason := range result.Reasons {
			fmt.Printf("%s: %s\n", reason.Policy, reason.Message)
		}
	}
	// Output:
	// data allow
	// logs deny
	// ClaimsExist: pods "db" is forbidden: persistentvolumeclaim "logs" not found
}

func fromYAML(text string) (object map[string]any) {
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		log.Fatal(err)
	}
	return object
}

package manual_test

import (
	"encoding/base64"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// deployAWebhook stands in for cert-manager and the kubelet: it writes to each object what they would, once it exists.
func deployAWebhook(t *testing.T, page string) {
	cluster := harness.NewCluster(t)
	cluster.Kubectl(t, "", "apply", "--server-side", "--filename", "testdata/cert-manager.yaml")
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")
	bundle := base64.StdEncoding.EncodeToString(cluster.Config.CAData)
	steps := []struct{ apiVersion, kind, id, flag, patch string }{
		{"cert-manager.io/v1", "Certificate", "image-guard/image-guard", "--type=merge", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`},
		{"apps/v1", "Deployment", "image-guard/image-guard", "--subresource=status",
			`{"status": {"observedGeneration": 1, "conditions": [{"type": "Available", "status": "True"}]}}`},
		{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "image-guard", "--field-manager=cert-manager-cainjector",
			fmt.Sprintf(`{"webhooks": [{"name": "images.example.com", "clientConfig": {"caBundle": %q}}]}`, bundle)},
	}
	var standIn sync.WaitGroup
	followed := make(chan struct{})
	defer standIn.Wait()
	defer close(followed)
	standIn.Go(func() {
		for i, step := range steps {
			for cluster.Get(t, step.apiVersion, step.kind, step.id) == nil {
				select {
				case <-followed:
					return
				case <-time.After(500 * time.Millisecond):
				}
			}
			for _, later := range steps[i+1:] {
				assert.Nil(t, cluster.Get(t, later.apiVersion, later.kind, later.id), "the %s did not wait for the %s", later.kind, step.kind)
			}
			cluster.Kubectl(t, "", "--namespace=image-guard", "patch", step.kind, "image-guard", step.flag, "--patch", step.patch)
		}
	})

	tutorialReader(t, cluster).Follow(page)
	assert.Contains(t, cluster.Kubectl(t, "", "get", "validatingwebhookconfiguration", "image-guard", "--output=json"), bundle)
}

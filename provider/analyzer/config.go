package analyzer

import (
	"errors"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// contextConfig is the key "context" of the pack's config.
type contextConfig struct {
	Paths       []string `json:"paths"`
	Cluster     bool     `json:"cluster"`
	KubeContext string   `json:"kubeContext"`
}

func contextSchema() *pulumirpc.PolicyConfigSchema {
	return &pulumirpc.PolicyConfigSchema{Properties: value.Encode(value.Object{
		"paths": value.Object{
			"type": "array", "items": value.Object{"type": "string"},
			"description": "Files and folders of policies, namespaces, parameters, CRDs and roles that are managed elsewhere.",
		},
		"cluster":     value.Object{"type": "boolean", "description": "Also read those objects from the cluster, and judge a change to an existing object as an UPDATE."},
		"kubeContext": value.Object{"type": "string", "description": "The kubeconfig context to read. The default is the providers' own."},
	})}
}

func parseContext(policy *pulumirpc.PolicyConfig) (config contextConfig, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(value.Decode(policy.GetProperties()), &config, true)
	if err != nil {
		return config, fmt.Errorf("the pack's context takes paths, cluster and kubeContext: %w", err)
	}
	if config.KubeContext != "" && !config.Cluster {
		return config, errors.New(`the pack's context has a kubeContext, which goes with "cluster": true`)
	}
	return config, nil
}

// This program is written for the official Kubernetes SDK, and spells out the types that it expects.
package main

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	k8s "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	admissionv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/admissionregistration/v1"
	admissionv1beta1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/admissionregistration/v1beta1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	policyv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/policy/v1"
	policyv1beta1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/policy/v1beta1"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error { return errors.Join(webhooks(ctx, "Fail"), budgets(ctx)) })
}

func webhooks(ctx *pulumi.Context, failurePolicy string) error {
	provider, err := k8s.NewProvider(ctx, "cluster", &k8s.ProviderArgs{
		Kubeconfig:         pulumi.String("config"),
		KubeClientSettings: &k8s.KubeClientSettingsArgs{Burst: pulumi.Int(10), Qps: pulumi.Float64(5)},
	})
	if err != nil {
		return err
	}
	hooks := admissionv1.MutatingWebhookArray{&admissionv1.MutatingWebhookArgs{
		Name:               pulumi.String("inject.example.com"),
		FailurePolicy:      pulumi.StringPtr(failurePolicy),
		SideEffects:        pulumi.Sprintf("%s", "None"),
		ReinvocationPolicy: pulumi.String("Never"),
		ClientConfig:       &admissionv1.WebhookClientConfigArgs{Url: pulumi.String("https://127.0.0.1")},
		Rules: admissionv1.RuleWithOperationsArray{&admissionv1.RuleWithOperationsArgs{
			Operations: pulumi.ToStringArray([]string{"*"}),
		}},
	}}
	injector, err := admissionv1.NewMutatingWebhookConfiguration(ctx, "injector", &admissionv1.MutatingWebhookConfigurationArgs{
		ApiVersion: pulumi.String("admissionregistration.k8s.io/v1"),
		Kind:       pulumi.String("MutatingWebhookConfiguration"),
		Metadata:   &metav1.ObjectMetaArgs{Labels: pulumi.StringMap{"app": pulumi.String("injector")}},
		Webhooks:   hooks,
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}
	var (
		_ admissionv1.MutatingWebhookConfigurationArrayInput = admissionv1.MutatingWebhookConfigurationArray{injector}
		_ pulumi.IntPtrOutput                                = injector.Metadata.Generation()
		_ pulumi.StringPtrOutput                             = injector.Webhooks.Index(pulumi.Int(0)).FailurePolicy()
	)
	ctx.Export("fields", injector.Metadata.ManagedFields().Index(pulumi.Int(0)).FieldsV1())
	ctx.Export("operations", injector.Webhooks.ApplyT(func(all []admissionv1.MutatingWebhook) []string {
		return append(all[0].Rules[0].Operations, all[0].SideEffects)
	}))

	_, listErr := admissionv1.NewMutatingWebhookConfigurationList(ctx, "all", &admissionv1.MutatingWebhookConfigurationListArgs{
		Items: admissionv1.MutatingWebhookConfigurationTypeArray{&admissionv1.MutatingWebhookConfigurationTypeArgs{Webhooks: hooks}},
	})
	_, getErr := admissionv1beta1.GetValidatingWebhookConfiguration(ctx, "old", pulumi.ID("old"), nil)
	return errors.Join(listErr, getErr)
}

func budgets(ctx *pulumi.Context) error {
	budget, err := policyv1.NewPodDisruptionBudget(ctx, "web", nil)
	if err != nil {
		return err
	}
	var _ pulumi.IntPtrOutput = budget.Status.DisruptionsAllowed()
	ctx.Export("minimum", budget.Spec.MinAvailable().AsStringOutput())

	_, patchErr := policyv1.NewPodDisruptionBudgetPatch(ctx, "web", &policyv1.PodDisruptionBudgetPatchArgs{
		Metadata: &metav1.ObjectMetaPatchArgs{Name: budget.Metadata.Name()},
		Spec:     &policyv1.PodDisruptionBudgetSpecPatchArgs{MinAvailable: pulumi.Any("50%")},
	})
	_, oldErr := policyv1beta1.NewPodSecurityPolicy(ctx, "old", &policyv1beta1.PodSecurityPolicyArgs{
		Spec: &policyv1beta1.PodSecurityPolicySpecArgs{FsGroup: &policyv1beta1.FSGroupStrategyOptionsArgs{
			Ranges: policyv1beta1.IDRangeArray{&policyv1beta1.IDRangeArgs{Min: pulumi.Int(1), Max: pulumi.Int(65535)}},
		}},
	})
	return errors.Join(patchErr, oldErr)
}

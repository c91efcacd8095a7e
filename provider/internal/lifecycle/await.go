package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const (
	pollInterval   = 250 * time.Millisecond
	defaultTimeout = 10 * time.Minute
	// webhookDelay allows for a watch delivery. policyDelay adds the second between the server's recompilations.
	webhookDelay = 100 * time.Millisecond
	policyDelay  = 1500 * time.Millisecond
)

// await returns once a written object is enforced and meets its waitFor annotation. It updates state.Live.
func (op *Operation) await(ctx context.Context, state *State) error {
	if op.Preview || value.Annotation(state.Inputs, settings.SkipAwait) == "true" {
		return nil
	}
	if err := cluster.Sleep(ctx, op.enforcementDelay()); err != nil {
		return fmt.Errorf("written, but perhaps not yet enforced: %w", err)
	}
	conditions, err := parseConditions(value.Annotation(state.Inputs, settings.WaitFor))
	for err == nil {
		unmet := conditions.firstUnmet(state.Live)
		if unmet == "" {
			break
		}
		if err = op.poll(ctx, state); err != nil {
			return fmt.Errorf("waiting for %s: %w", unmet, err)
		}
	}
	return err
}

func (op *Operation) poll(ctx context.Context, state *State) error {
	if err := cluster.Sleep(ctx, pollInterval); err != nil {
		return err
	}
	_, live, err := op.find(ctx, state.ID)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if live == nil || !state.describes(live) {
		return errors.New("the object was deleted")
	}
	*state = *observed(state.ID, state.Inputs, live, state.Record)
	return nil
}

func (op *Operation) enforcementDelay() time.Duration {
	switch {
	case op.Kind.Group != apiversions.AdmissionGroup:
		return 0
	case op.EnforcementWait != nil:
		return *op.EnforcementWait
	case strings.HasSuffix(op.Kind.Name, "WebhookConfiguration"):
		return webhookDelay
	}
	return policyDelay
}

// Timeout returns how long an operation may take: customTimeouts wins over the annotation.
func Timeout(customSeconds float64, inputs value.Object) time.Duration {
	if customSeconds > 0 {
		return time.Duration(customSeconds * float64(time.Second))
	}
	if seconds, err := strconv.ParseUint(value.Annotation(inputs, settings.TimeoutSeconds), 10, 31); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return defaultTimeout
}

// CheckAnnotations reports the steering annotations that could not be obeyed later, when it is too late.
func CheckAnnotations(inputs value.Object) error {
	_, policyErr := deletionPolicy(inputs)
	_, waitErr := parseConditions(value.Annotation(inputs, settings.WaitFor))
	return errors.Join(policyErr, waitErr)
}

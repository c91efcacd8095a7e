// Package naming chooses names for objects that the program leaves unnamed.
package naming

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"k8s.io/apimachinery/pkg/util/validation"
)

const suffixLength = len("-12345678")

// Choose returns a valid name of at most maxLength characters, as the engine's options ask.
func Choose(base string, seed []byte, options *pulumirpc.CheckRequest_AutonamingOptions, maxLength int) (string, error) {
	if maxLength < 1 {
		return "", errors.New("the namespace's name is too long to generate a name: this kind limits the length of both together")
	}
	if options == nil {
		return generate(base, seed, maxLength), nil
	}
	proposed := options.GetProposedName()
	valid := len(proposed) <= maxLength && len(validation.IsDNS1123Subdomain(proposed)) == 0
	switch mode := options.GetMode(); {
	case mode == pulumirpc.CheckRequest_AutonamingOptions_DISABLE:
		return "", errors.New("a name is required, because auto-naming is disabled")
	case valid:
		return proposed, nil
	case mode == pulumirpc.CheckRequest_AutonamingOptions_ENFORCE:
		return "", fmt.Errorf("the auto-naming pattern enforces %q, but a name here has at most %d lower-case letters, digits, '-' and '.'", proposed, maxLength)
	}
	if label := toLabel(proposed); label != "" && len(label) <= maxLength {
		return label, nil
	}
	// Cutting a proposal may cut its random part, so a digest of the whole keeps proposals apart.
	return generate(proposed, []byte("proposal "+proposed), maxLength), nil
}

func generate(base string, seed []byte, maxLength int) string {
	if len(seed) == 0 {
		seed = []byte(rand.Text())
	}
	suffix := fmt.Sprintf("%.4x", sha256.Sum256(seed))
	label := toLabel(base)
	label = strings.TrimRight(label[:max(0, min(len(label), maxLength-suffixLength))], "-")
	if label == "" {
		return ("r" + suffix)[:min(suffixLength, maxLength)]
	}
	return label + "-" + suffix
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

func toLabel(text string) string {
	return strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

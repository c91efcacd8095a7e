package naming_test

import (
	"math/rand/v2"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/naming"
)

func TestNamesAreValidAndFollowTheSeed(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 1)), []rune("aZ09-._ /é世:")
	for range 2000 {
		base := make([]rune, random.IntN(90))
		for i := range base {
			base[i] = alphabet[random.IntN(len(alphabet))]
		}
		limit := 1 + random.IntN(63)
		for _, options := range []*pulumirpc.CheckRequest_AutonamingOptions{nil, {ProposedName: string(base)}} {
			name, err := naming.Choose(string(base), []byte{1}, options, limit)
			require.NoError(t, err)
			require.Empty(t, validation.IsDNS1123Subdomain(name), name)
			require.LessOrEqual(t, len(name), limit)
			again, _ := naming.Choose(string(base), []byte{1}, options, limit)
			require.Equal(t, name, again)
		}
	}
	first, _ := naming.Choose("guard", []byte{1}, nil, 63)
	second, _ := naming.Choose("guard", []byte{2}, nil, 63)
	require.Regexp(t, `^guard-[0-9a-f]{8}$`, first)
	require.NotEqual(t, first, second)
}

func TestAnEnforcedNameIsUsedExactlyOrRefused(t *testing.T) {
	enforce := func(name string) (string, error) {
		return naming.Choose("base", nil, &pulumirpc.CheckRequest_AutonamingOptions{ProposedName: name, Mode: pulumirpc.CheckRequest_AutonamingOptions_ENFORCE}, 63)
	}
	name, err := enforce("guard.example.com")
	require.NoError(t, err)
	require.Equal(t, "guard.example.com", name)
	_, err = enforce("Not_Valid")
	require.ErrorContains(t, err, "Not_Valid")
}

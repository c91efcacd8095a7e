package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const probeTimeout = 10 * time.Second

// Identity tells one cluster from another, whatever the address and credentials.
type Identity struct {
	// UID is that of the namespace kube-system. It is empty for a user who may not read it.
	UID    string `json:"uid,omitempty"`
	Server string `json:"server"`
	// Context is the name of the kubeconfig's context.
	Context string `json:"context,omitempty"`
}

// Same compares UIDs where both are known, and addresses otherwise.
func (i Identity) Same(other Identity) bool {
	if i.UID != "" && other.UID != "" {
		return i.UID == other.UID
	}
	return i.Server == other.Server
}

// MayDiffer reports whether two identities that are [Identity.Same] may still be two clusters behind one address, as
// with Teleport: a UID is missing, and the kubeconfig contexts differ.
func (i Identity) MayDiffer(other Identity) bool {
	return (i.UID == "" || other.UID == "") && i.Context != "" && other.Context != "" && i.Context != other.Context
}

// Token is the value of the config acceptCluster that names this cluster.
func (i Identity) Token() string { return cmp.Or(i.UID, i.Server+"#"+i.Context) }

func (i Identity) String() string {
	if i.UID == "" && i.Context == "" {
		return i.Server
	}
	if i.UID == "" {
		return fmt.Sprintf("%s (context %q)", i.Server, i.Context)
	}
	return fmt.Sprintf("%s (%s)", i.Server, i.UID)
}

// Identity asks the server, once.
func (c *Client) Identity(ctx context.Context) (Identity, error) {
	return c.identity.get(func() (Identity, error) { return c.identify(ctx, c.do) })
}

// Probe is [Client.Identity] for work that can go on without the server: one short try, whose failure is remembered.
func (c *Client) Probe(ctx context.Context) (Identity, error) {
	c.probe.Do(func() {
		// This is outside the timeout, since a login may wait for the user.
		if c.probeErr = c.credentials.obtain(ctx); c.probeErr != nil {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		var identity Identity
		if identity, c.probeErr = c.identify(ctx, c.once); statusCode(c.probeErr) >= http.StatusTooManyRequests {
			identity, c.probeErr = c.identify(ctx, c.do)
		}
		if c.probeErr == nil {
			_, c.probeErr = c.identity.get(func() (Identity, error) { return identity, nil })
		}
	})
	if c.probeErr != nil {
		return Identity{}, c.probeErr
	}
	return c.Identity(ctx)
}

type sender func(ctx context.Context, verb string, into any, build func(*rest.Request)) error

func (c *Client) identify(ctx context.Context, send sender) (Identity, error) {
	var namespace value.Object
	err := send(ctx, http.MethodGet, &namespace, func(r *rest.Request) { r.AbsPath("/api/v1/namespaces/kube-system") })
	if err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return Identity{}, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return Identity{UID: value.At[string](namespace, "metadata", "uid"), Server: c.server, Context: c.context}, nil
}

// Address is what a kubeconfig says about a cluster. It holds no credentials.
type Address struct {
	Server string
	// Authority is a digest of the certificate authority, if one is given.
	Authority string
}

// AddressOf reads a target's address without a request.
func AddressOf(target *kubeconfig.Target) Address {
	address := Address{Server: target.REST.Host}
	if server, err := url.Parse(address.Server); err == nil {
		server.User, server.Host = nil, strings.ToLower(server.Host)
		address.Server = strings.TrimSuffix(server.String(), "/")
	}
	authority := target.REST.CAData
	if len(authority) == 0 {
		authority, _ = os.ReadFile(target.REST.CAFile) // an unreadable file fails the first request
	}
	if len(authority) > 0 {
		address.Authority = fmt.Sprintf("%.8x", sha256.Sum256(authority))
	}
	return address
}

// Resembles reports whether two addresses share their server or their certificate authority.
func (a Address) Resembles(other Address) bool {
	return a.Server == other.Server || a.Authority != "" && a.Authority == other.Authority
}

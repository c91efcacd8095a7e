package cluster

import (
	"context"
	"net/http"
	"sync"

	"k8s.io/client-go/rest"
)

// credentials runs a kubeconfig's credential plugin ahead of each request that needs it, so that a login in a
// browser does not count against the request's timeout. client-go keeps what the plugin returns.
type credentials struct {
	// transport wraps a [noopTransport], so a request through it runs the plugin and sends nothing.
	transport func() (http.RoundTripper, error)
	mu        sync.Mutex
	failure   error
}

// credentialsError is a plugin's failure. The plugin is not run again, since each run may prompt the user.
type credentialsError struct{ error }

func credentialsOf(config *rest.Config) *credentials {
	if config.ExecProvider == nil {
		return nil
	}
	return &credentials{transport: sync.OnceValues(func() (http.RoundTripper, error) { return rest.HTTPWrappersForConfig(config, noopTransport{}) })}
}

func (c *credentials) obtain(ctx context.Context) error {
	if c == nil {
		return nil
	}
	done := make(chan error, 1)
	go func() { done <- c.runPlugin() }() // client-go cannot cancel a plugin
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return credentialsError{context.Cause(ctx)}
	}
}

func (c *credentials) runPlugin() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return c.failure
	}
	transport, err := c.transport()
	if err == nil {
		_, err = transport.RoundTrip(&http.Request{Header: http.Header{}})
	}
	if err != nil {
		c.failure = credentialsError{err}
	}
	return c.failure
}

type noopTransport struct{}

func (noopTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

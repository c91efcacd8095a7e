package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	// How long to retry: a server that has never answered, one that has stopped answering, and a 5xx.
	firstContactRetryLimit = 5 * time.Second
	outageRetryLimit       = time.Minute
	serverErrorRetryLimit  = 15 * time.Second
)

// uncertainError is a failed write that the server may have committed all the same.
type uncertainError struct{ error }

func (e uncertainError) Unwrap() error { return e.error }

// MayHaveWritten reports whether a write that returned err might have taken effect.
func MayHaveWritten(err error) bool { return errors.As(err, &uncertainError{}) }

// do sends a request until it succeeds or cannot, and decodes the response.
func (c *Client) do(ctx context.Context, verb string, into any, build func(*rest.Request)) error {
	if _, err := c.rest(); err != nil {
		return err
	}
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 16, Cap: 2 * time.Second}
	started, uncertain := time.Now(), false
	for attempt := 1; ; attempt++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := c.once(ctx, verb, into, build)
		if err == nil {
			return nil
		}
		uncertain = uncertain || verb != http.MethodGet && mayHaveArrived(err)
		pause := backoff.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause = max(pause, time.Duration(seconds)*time.Second)
		}
		if !c.worthRetrying(err, attempt, time.Since(started)) || Sleep(ctx, pause) != nil {
			if uncertain {
				return uncertainError{err}
			}
			return err
		}
	}
}

func (c *Client) once(ctx context.Context, verb string, into any, build func(*rest.Request)) error {
	client, err := c.rest()
	if err != nil {
		return err
	}
	if err := c.credentials.obtain(ctx); err != nil {
		return err
	}
	if verb != http.MethodGet {
		c.wrote.Store(true)
	}
	request := client.Verb(verb).MaxRetries(0)
	build(request)
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return asDenial(err)
	}
	c.reached.Store(true)
	body, _ := result.Raw() // its error is the one above
	return json.Unmarshal(body, into)
}

func (c *Client) worthRetrying(err error, attempt int, elapsed time.Duration) bool {
	var certificate *tls.CertificateVerificationError
	switch code := statusCode(err); {
	case isPermanent(err):
		return false
	case code == http.StatusTooManyRequests:
		return true // until the operation's own timeout
	case code == http.StatusUnauthorized:
		return attempt == 1 // a credential plugin is asked again after a 401
	case code >= http.StatusInternalServerError:
		return elapsed < serverErrorRetryLimit
	case code != 0 || errors.As(err, &certificate):
		return false
	case c.reached.Load():
		return attempt == 1 || elapsed < outageRetryLimit
	}
	return attempt == 1 || elapsed < firstContactRetryLimit
}

func mayHaveArrived(err error) bool {
	if isPermanent(err) || isWebhookOutage(err) {
		return false
	}
	if code := statusCode(err); code != 0 {
		return code >= http.StatusInternalServerError
	}
	return !utilnet.IsConnectionRefused(err)
}

func statusCode(err error) int {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return int(status.Status().Code)
	}
	return 0
}

// Sleep pauses, or returns why the context ended first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

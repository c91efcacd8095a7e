package harness

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Fault answers a request in the server's place. It may pass the request on to server, or not.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands on loopback between a client and a cluster, records the requests and injects faults.
type Proxy struct {
	URL        string
	Kubeconfig string

	mu       sync.Mutex
	fault    Fault
	requests []string
}

// TokenHeader is where a [Fault] finds the client's Authorization header.
const TokenHeader = "X-Client-Authorization"

// Forwarder returns a handler that passes requests to a cluster, with an administrator's rights.
func Forwarder(t testing.TB, cluster *Cluster) *httputil.ReverseProxy {
	t.Helper()
	upstream, err := url.Parse(cluster.Config.Host)
	require.NoError(t, err)
	server := httputil.NewSingleHostReverseProxy(upstream)
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.Transport, err = rest.TransportFor(cluster.Config)
	require.NoError(t, err)
	return server
}

// NewProxy returns a proxy that passes everything on.
func NewProxy(t testing.TB, cluster *Cluster) *Proxy {
	t.Helper()
	server := Forwarder(t, cluster)
	p := &Proxy{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set(TokenHeader, r.Header.Get("Authorization"))
		r.Header.Del("Authorization")
		p.mu.Lock()
		p.requests = append(p.requests, r.Method+" "+r.URL.RequestURI())
		fault := p.fault
		p.mu.Unlock()
		if fault == nil {
			server.ServeHTTP(w, r)
		} else {
			fault(w, r, server)
		}
	}))
	listener.EnableHTTP2, listener.Config.ErrorLog = true, server.ErrorLog
	listener.StartTLS()
	t.Cleanup(listener.Close)

	p.URL = listener.URL
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw})
	require.NoError(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"proxy": {Server: p.URL, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*api.AuthInfo{"proxy": {Token: "unchecked"}},
		Contexts:       map[string]*api.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, p.Kubeconfig))
	return p
}

// Inject sets the fault for all later requests. Nil ends it.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Requests returns each request since the last call, as "METHOD /path?query".
func (p *Proxy) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := slices.Clone(p.requests)
	p.requests = nil
	return requests
}

package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// onFirstWrites applies a fault to the first few writes, and passes everything else on.
func onFirstWrites(count int32, fault harness.Fault) harness.Fault {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && seen.Add(1) <= count {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// onPath applies a fault to one object.
func onPath(name string, fault harness.Fault) harness.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if path.Base(r.URL.Path) == name {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func status(code int) harness.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, http.StatusText(code), code)
	}
}

// afterCommit lets the server act, then does something to the client, which never gets the answer.
func afterCommit(then func(r *http.Request)) harness.Fault {
	return func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		then(r)
		panic(http.ErrAbortHandler)
	}
}

// beforeCommit keeps the request from the server.
func beforeCommit(then func(r *http.Request)) harness.Fault {
	return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		then(r)
		panic(http.ErrAbortHandler)
	}
}

var (
	cutAfterCommit   = afterCommit(func(*http.Request) {})
	stallAfterCommit = afterCommit(func(r *http.Request) { <-r.Context().Done() })
)

// killable starts the provider through a script that notes its process ID, and returns a function that kills it.
// A run with --refresh starts it more than once, so the IDs are kept for each run of Pulumi.
func (f *fixture) killable() func(*http.Request) {
	dir := f.t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\necho $$ >> %[1]q/$PPID\nln -sf $PPID %[1]q/latest\nexec %[2]q \"$@\"\n", dir, harness.Binary(f.t, "pulumi-resource-k8spolicy"))
	syscall.ForkLock.Lock() // a child forked meanwhile would hold the script open, and it could not be run
	err := os.WriteFile(filepath.Join(dir, "pulumi-resource-k8spolicy"), []byte(script), 0o700)
	syscall.ForkLock.Unlock()
	require.NoError(f.t, err)
	f.Env = append(f.Env, "PATH="+dir+":"+os.Getenv("PATH"))
	return func(*http.Request) {
		text, _ := os.ReadFile(filepath.Join(dir, "latest"))
		for _, line := range strings.Fields(string(text)) {
			if pid, err := strconv.Atoi(line); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL) // a concurrent request may have done it
			}
		}
	}
}

// killer returns a function that runs an update, and kills the provider at its first apply to the named object, either
// beforeCommit or afterCommit. Call it before the stack's first update.
func (f *fixture) killer(when func(func(*http.Request)) harness.Fault) (upUntilKilled func(name string, args ...string)) {
	proxy, kill := f.viaProxy(), f.killable()
	return func(name string, args ...string) {
		proxy.Inject(onPath(name, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if strings.Contains(r.Header.Get("Content-Type"), "apply-patch") && !r.URL.Query().Has("dryRun") {
				when(kill)(w, r, server)
			}
			server.ServeHTTP(w, r)
		}))
		require.NotContains(f.t, f.Up(args...).Fails().Output, "fieldManager=", "the provider lived to report its failed request")
		proxy.Inject(nil)
	}
}

func pair(prefix, timeout string) []declaration {
	webhook := hook("a", "timeoutSeconds: "+timeout)
	return []declaration{object("fixed", configuration(prefix+"-fixed", webhook)), object(prefix+"-auto", configuration("", webhook))}
}

func (f *fixture) requirePair(prefix string, timeout int) {
	f.t.Helper()
	names := f.names(prefix + "-")
	require.Len(f.t, names, 2)
	for _, name := range names {
		require.EqualValues(f.t, timeout, f.field(name, "webhooks[0].timeoutSeconds"))
	}
}

func TestTransientFaultsAreRetried(t *testing.T) {
	t.Parallel()
	faults := map[string]harness.Fault{"throttled": status(429), "broken": status(500), "unavailable": status(503), "cut": cutAfterCommit, "slow": stallAfterCommit}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			proxy := f.viaProxy()
			f.SetConfig("k8spolicy:kubeClientSettings", map[string]any{"timeout": 3})
			for _, timeout := range []int{1, 2} {
				proxy.Inject(onFirstWrites(2, fault))
				f.declare(pair(name, strconv.Itoa(timeout))...).Up().OK()
				f.requirePair(name, timeout)
			}
			proxy.Inject(onFirstWrites(2, fault))
			f.Destroy().OK()
			require.Empty(t, f.names(name+"-"))
		})
	}
}

func TestAFailingClusterIsNeverReadAsDeleted(t *testing.T) {
	f := setUp(t)
	proxy := f.viaProxy()
	f.declare(pair("failing", "1")...).Up().OK()
	hiddenGroup := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/apis/") {
			r.URL.Path = "/apis/unserved.example.com/v1"
		}
		server.ServeHTTP(w, r)
	}
	hiddenObjects := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Path, "/failing-") {
			server = http.NotFoundHandler()
		}
		server.ServeHTTP(w, r)
	}
	unreachable := func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
	for _, fault := range []harness.Fault{status(http.StatusUnauthorized), hiddenGroup, hiddenObjects, unreachable} {
		proxy.Inject(fault)
		f.Refresh().Fails()
		f.Destroy().Fails()
	}
	f.declare(pair("failing", "2")...).Preview().OK("the server was not asked")
	proxy.Inject(status(http.StatusUnauthorized))
	f.Up().Fails()
	proxy.Inject(nil)
	f.Up().OK()
	f.requirePair("failing", 2)
	f.Destroy().OK()
	require.Empty(t, f.names("failing-"))
}

func TestValidationErrorsAreNotRetried(t *testing.T) {
	f := setUp(t)
	proxy := f.viaProxy()
	f.SetConfig("k8spolicy:checks", "off")
	for field, value := range map[string]string{"timeoutSeconds": "99", "misspelt": "1"} {
		f.declare(object("r", configuration("invalid", hook("a", field+": "+value)))).Up().Fails(validating+` "invalid"`, field)
		require.Len(t, writes(proxy.Requests()), 1)
	}
}

func TestInterruptDuringCreates(t *testing.T) {
	f := setUp(t)
	proxy := f.viaProxy()
	committed := make(chan struct{}, 2)
	proxy.Inject(onFirstWrites(2, afterCommit(func(r *http.Request) {
		committed <- struct{}{}
		<-r.Context().Done()
	})))
	up := f.declare(pair("interrupted", "1")...).Start("up")
	<-committed
	<-committed
	require.NoError(t, up.Cmd.Process.Signal(os.Interrupt))
	up.Wait().Fails()
	f.Up().OK()
	f.requirePair("interrupted", 1)
	f.Destroy().OK()
	require.Empty(t, f.names("interrupted-"))
}

func TestProviderKilledDuringCreates(t *testing.T) {
	f := setUp(t)
	proxy, kill := f.viaProxy(), f.killable()
	var both sync.WaitGroup
	both.Add(2)
	proxy.Inject(onFirstWrites(2, afterCommit(func(r *http.Request) {
		both.Done()
		both.Wait()
		kill(r)
	})))
	f.declare(pair("killed", "1")...).Up().Fails()
	leftover := f.names("killed-auto-")
	require.Len(t, leftover, 1)

	f.declare(pair("killed", "2")...).Up().OK("killed-fixed exists already", leftover[0]+" was created for this resource by an earlier run")
	f.remove(leftover[0])
	f.requirePair("killed", 2)
	f.Destroy().OK()
	require.Empty(t, f.names("killed-"))
}

func TestRequestsPerResource(t *testing.T) {
	f := setUp(t)
	proxy := f.viaProxy()
	requests := func() (count int) {
		for _, request := range proxy.Requests() {
			require.NotContains(t, request, "openapi")
			if strings.Contains(request, "/counted") {
				count++
			}
		}
		return count
	}
	f.declare(object("r", configuration("counted", hook("a")))).Up().OK()
	require.Equal(t, 1, requests())
	f.Refresh().OK()
	require.Equal(t, 1, requests())
	f.declare(object("r", configuration("counted", hook("b")))).Up().OK()
	require.Equal(t, 2, requests())
	f.Destroy().OK()
	require.Equal(t, 2, requests())
}

package lint

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"
)

var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"certmanager.k8s.io/inject-ca-from",
	"certmanager.k8s.io/inject-ca-from-secret",
	"certmanager.k8s.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// expiryNotice is how long before a bundle expires it gets a note.
const expiryNotice = 30 * 24 * time.Hour

func (s *subject) checkBundle(w *world, bundle []byte, path string) {
	if len(bundle) == 0 {
		return
	}
	injector := slices.IndexFunc(injectorAnnotations, func(name string) bool {
		return s.meta.Annotations[name] != "" && s.meta.Annotations[name] != "false"
	})
	expiry := lastExpiry(bundle)
	date := expiry.UTC().Format(time.DateOnly)
	switch {
	case injector >= 0 && expiry.IsZero():
		s.report(caPlaceholder, path, fmt.Sprintf("The bundle holds no certificate, and %s asks for one to be injected", injectorAnnotations[injector]))
	case injector >= 0 || s.basic || !s.knows("metadata.annotations") && !s.Patch:
	case s.Version == v1beta1 && string(bundle) == "\n":
		// The field was once required, so generators wrote this for the webhook's own server to replace.
	case expiry.IsZero():
		s.report(caInvalid, path, "The bundle holds no certificate, and no annotation asks for one to be injected")
	case expiry.Before(w.now):
		s.report(caInvalid, path, "The bundle's last certificate expired on "+date)
	case expiry.Before(w.now.Add(expiryNotice)):
		s.record(Finding{Rule: caInvalid, Severity: Note, Path: path, Message: fmt.Sprintf(
			"The bundle's last certificate expires on %s. From then on, every call to the webhook fails. Add the next CA certificate before that.", date)})
	}
}

// lastExpiry returns when the last of the certificates that a server takes from a bundle expires, or zero for none.
func lastExpiry(bundle []byte) (last time.Time) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil && block.Type == "CERTIFICATE" && len(block.Headers) == 0 && certificate.NotAfter.After(last) {
			last = certificate.NotAfter
		}
	}
	return last
}

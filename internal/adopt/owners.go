package adopt

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
)

// owner names the controller, the Helm release or the Pulumi stack that would undo a change, if there is one.
func (o Object) owner() string {
	if controller := metav1.GetControllerOf(&o); controller != nil {
		return controller.Kind + " " + controller.Name
	}
	if i := slices.IndexFunc(o.writers(), importing.IsPulumi); i >= 0 {
		return "Pulumi, as " + o.writers()[i]
	}
	if importing.IsManagedByHelm(o.GetLabels()) {
		annotations := o.GetAnnotations()
		if release := path.Join(annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]); release != "" {
			return "Helm release " + release
		}
		return "Helm"
	}
	return ""
}

// writers returns the field managers of all but the status.
func (o Object) writers() []string {
	var names []string
	for _, entry := range o.GetManagedFields() {
		if entry.Subresource == "" && !slices.Contains(names, entry.Manager) {
			names = append(names, entry.Manager)
		}
	}
	return names
}

// WriteTable lists the objects, and who manages each.
func WriteTable(w io.Writer, objects []Object) error {
	if len(objects) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tID\tMANAGED BY")
	for _, o := range objects {
		manager := cmp.Or(o.owner(), "written by "+cmp.Or(strings.Join(o.writers(), ", "), "an unknown client"))
		if o.LeftOut {
			manager += " (left out)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", o.Kind.Name, o.ID(), manager)
	}
	return table.Flush()
}

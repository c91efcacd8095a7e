package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

// expectation is one row of an --expect file.
type expectation struct {
	place string
	// name is "name" or "namespace/name".
	kind, name string
	verdict    admission.Verdict
}

func readExpectations(path string) ([]expectation, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading --expect: %w", err)
	}
	return parseExpectations(path, string(data))
}

func parseExpectations(path, text string) ([]expectation, error) {
	var rows []expectation
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || strings.EqualFold(strings.Join(strings.Fields(line), " "), "kind name verdict") {
			continue
		}
		place := fmt.Sprintf("%s:%d", path, i+1)
		cells := strings.Fields(line)
		if len(cells) != 3 { // The names of RBAC objects may hold spaces.
			cells = strings.Split(line, "\t")
		}
		if len(cells) != 3 {
			return nil, fmt.Errorf("%s: a row is a kind, a name and a verdict, with tabs between", place)
		}
		row := expectation{place, cells[0], cells[1], admission.Verdict(cells[2])}
		if !slices.Contains(verdicts, row.verdict) {
			return nil, fmt.Errorf("%s: a verdict is allow, warn, deny or unknown, not %q", place, row.verdict)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, errors.New(path + ": the file expects nothing")
	}
	return rows, nil
}

// compare pairs each object with the first unused row that names it. Every row needs an object, and every object
// a row, except those of a cluster that are not denied.
func (r *Report) compare(rows []expectation) {
	r.tested = true
	waiting := map[[2]string][]int{}
	for i, row := range rows {
		key := [2]string{row.kind, row.name}
		waiting[key] = append(waiting[key], i)
	}
	used := make([]bool, len(rows))
	for _, e := range r.entries {
		key := [2]string{e.kind, e.id()}
		if len(waiting[key]) == 0 {
			key[1] = cmp.Or(e.name, e.generateName)
		}
		if len(waiting[key]) == 0 {
			if !r.live || e.Verdict == admission.Deny {
				r.unmet = append(r.unmet, fmt.Sprintf("%s: %s %s: no row expects its verdict, %s", at(e.source, ""), e.kind, e.id(), e.Verdict))
			}
			continue
		}
		i := waiting[key][0]
		waiting[key], used[i] = waiting[key][1:], true
		if row := rows[i]; row.verdict != e.Verdict {
			r.unmet = append(r.unmet, fmt.Sprintf("%s: %s %s: expected %s, got %s", row.place, row.kind, row.name, row.verdict, e.Verdict))
		}
	}
	for i, row := range rows {
		if !used[i] {
			r.unmet = append(r.unmet, fmt.Sprintf("%s: %s %s: expected %s, but there is no such object", row.place, row.kind, row.name, row.verdict))
		}
	}
}

package program

import (
	"cmp"
	"slices"
	"strings"
)

// leading are fields in the order in which people write them: what a thing is, what it matches, and what it does.
var leading = strings.Fields(`apiVersion apiGroup kind metadata name namespace labels annotations
	policyName paramKind paramRef validationActions clientConfig url service path port caBundle
	matchConstraints matchResources apiGroups apiVersions operations resources resourceNames scope
	rules resourceRules excludeResourceRules key operator values matchLabels matchExpressions
	namespaceSelector objectSelector matchConditions variables validations patchType mutations auditAnnotations
	expression valueExpression message messageExpression reason minAvailable maxUnavailable selector`)

// sortFields puts the leading fields first, then the other scalars, then what is nested.
func sortFields(fields []Entry) {
	rank := func(field Entry) int {
		if i := slices.Index(leading, field.Name); i >= 0 {
			return i
		}
		return len(leading) + min(len(field.Entries), 1)
	}
	slices.SortStableFunc(fields, func(a, b Entry) int { return cmp.Compare(rank(a), rank(b)) })
}

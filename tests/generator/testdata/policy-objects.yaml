apiVersion: mutations.gatekeeper.sh/v1
kind: Assign
metadata: {name: always-pull}
spec:
  applyTo: [{groups: [""], kinds: [Pod], versions: [v1]}]
  match: {scope: Namespaced, excludedNamespaces: [kube-*]}
  location: "spec.containers[name: *].imagePullPolicy"
  parameters:
    assign: {value: Always}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: require-team}
spec:
  background: false
  rules:
    - name: team-label
      match: {any: [{resources: {kinds: [Pod], operations: [CREATE]}}]}
      preconditions: {all: [{key: "{{ request.operation }}", operator: NotEquals, value: DELETE}]}
      validate:
        failureAction: Enforce
        message: Every pod needs a team.
        pattern: {metadata: {labels: {example.com/team: "?*"}}}

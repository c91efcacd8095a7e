name: lookups
runtime: yaml
variables:
  present:
    fn::invoke:
      function: k8spolicy:core/v1:getConfigMap
      arguments: { name: present, namespace: kube-public }
  absent:
    fn::invoke:
      function: k8spolicy:admissionregistration.k8s.io/v1:getValidatingAdmissionPolicy
      arguments: { name: absent }
  late:
    fn::invoke:
      function: k8spolicy:core/v1:getConfigMap
      arguments: { name: late-yaml, waitSeconds: 60 }
outputs:
  yaml:
    present: ${present.item.data.limit}
    absent: ${absent.found}
    late: ${late.item.metadata.name}

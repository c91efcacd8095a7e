apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: doors.home.example.com}
spec:
  group: home.example.com
  scope: Cluster
  names: {kind: Door, plural: doors}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                # The second version adds this, which without a lock would give its name to the type of "lock".
                # bell: {type: object, properties: {maker: {type: string}}}
                lock: {type: object, properties: {maker: {type: string}}}

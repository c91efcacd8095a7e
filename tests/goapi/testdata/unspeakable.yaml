# Names that neither a Go identifier nor a JSON tag can have. They work, but controller-gen cannot recover them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: groupversions.odd.example.com
spec:
  group: odd.example.com
  scope: Cluster
  names: {kind: GroupVersion, plural: groupversions}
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
                plain: {type: string}
                a,b: {type: string}
                "q\"`": {type: integer}

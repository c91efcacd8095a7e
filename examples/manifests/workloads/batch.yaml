apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  replicas: 8
  selector: {matchLabels: {app: batch}}
  template:
    metadata: {labels: {app: batch}}
    spec:
      containers: [{name: batch, image: "batch:1"}]

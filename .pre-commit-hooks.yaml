# lint judges policies, bindings and their context together, so it gets folders and not the changed files.
- id: k8spolicy-lint
  name: k8spolicy lint
  description: Finds invalid, dangerous and ineffective admission policies and webhook configurations.
  language: system
  entry: k8spolicy lint
  args: [--exclude, node_modules, .]
  pass_filenames: false
  files: \.(ya?ml|json)$

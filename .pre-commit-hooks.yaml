- id: topospread-lint
  name: Lint topology spread constraints
  entry: topospread lint --skip-other-files --fail-on warning
  language: golang
  files: \.(ya?ml|json|tf|tofu)$
  require_serial: true
- id: topospread-vet
  name: Vet topology spread parameters
  entry: topospread vet --skip-other-files
  language: golang
  files: \.(ya?ml|json|cue)$
# verify reads the whole repository, since a workload's budget or autoscaler may be in a file that did not change.
- id: topospread-verify
  name: Verify that workloads survive rollouts, drains and outages
  entry: topospread verify --skip-other-files .
  language: golang
  files: \.(ya?ml|json|tf|tofu)$
  pass_filenames: false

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

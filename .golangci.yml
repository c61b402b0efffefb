version: "2"
run:
  timeout: 15m
  build-tags: [release]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read loses nothing. Files that are written are closed with a check.
        - (io.Closer).Close
        - (*net.TCPListener).Close
    forbidigo:
      forbid:
        - pattern: ^(verify\.((Run|Suggest|CompareConstraints)(Context)?|Survives|Worse)|sim\.(Run|RunContext|Observe))$
          msg: report only prints; package run judges
    lll:
      line-length: 120
      tab-width: 4
    gocognit:
      min-complexity: 30
    # Imports run one way; docs/architecture.md has the picture.
    depguard:
      rules:
        cue-stays-in-cue:
          files: ["$all", "!**/cue/*.go", "!**/internal/render/evaluate/*.go", "!**/internal/conformance/**"]
          deny:
            - { pkg: cuelang.org/go, desc: only packages cue and evaluate link CUE }
        hcl-stays-in-terraform:
          files: ["$all", "!**/spread/terraform/*.go"]
          deny:
            - { pkg: github.com/hashicorp/hcl, desc: only package terraform links HCL }
        flags-stay-in-cli:
          files: ["$all", "!**/internal/{cli,testkit/compatibility}/**"]
          deny:
            - { pkg: github.com/spf13/, desc: flags belong to internal/cli }
        no-cluster-clients:
          deny:
            - { pkg: k8s.io/client-go, desc: topospread works on files }
            - { pkg: k8s.io/kubernetes, desc: it is not a library }
        core-links-kubernetes-alone:
          list-mode: strict
          files:
            - "**/spread/*.go"
            - "**/spread/diag/*.go"
            - "**/schema/*.go"
            - "**/internal/{kube/*,text/phrase,text/rule}/*.go"
            - "!$test"
          allow:
            - $gostd
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/utils/ptr # these two are apimachinery's own
            - sigs.k8s.io/json
            - github.com/topospread/topospread/internal/kube/fieldpath
            - github.com/topospread/topospread/internal/text/phrase
            - github.com/topospread/topospread/internal/kube/validation
            - github.com/topospread/topospread/internal/kube/workload
        only-cli-calls-run:
          files: ["$all", "!$test", "!**/internal/{cli,run,conformance}/**"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/run, desc: nothing below the command line runs a command }
            - { pkg: github.com/topospread/topospread/internal/report, desc: a result goes up to run as a value }
            - { pkg: github.com/topospread/topospread/internal/edit$, desc: only a command starts an edit }
        run-knows-no-flags:
          files: ["**/internal/run/**", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/cli, desc: run takes options structs }
        cli-does-not-judge:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/advise, desc: call package run }
            - { pkg: github.com/topospread/topospread/internal/check, desc: call package run }
            - { pkg: github.com/topospread/topospread/internal/model, desc: call package run }
            - { pkg: github.com/topospread/topospread/internal/source/base, desc: call package run }
        source-only-reads:
          files: ["**/internal/{source,render,manifest}/**", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/spread/lint, desc: judging belongs to package run }
            - { pkg: github.com/topospread/topospread/spread/sim, desc: judging belongs to package run }
            - { pkg: github.com/topospread/topospread/spread/verify, desc: judging belongs to package run }
            - { pkg: github.com/topospread/topospread/internal/check, desc: judging belongs to package run }
            - { pkg: github.com/topospread/topospread/internal/advise, desc: judging belongs to package run }
            - { pkg: github.com/topospread/topospread/internal/edit, desc: source only reads }
        nothing-under-source-imports-it:
          files: ["**/internal/{render,manifest,kube,text}/**", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/source, desc: source calls these packages }
        report-only-prints:
          list-mode: strict
          files: ["**/internal/report/**", "!$test"]
          allow:
            - $gostd
            - github.com/aymanbagabas/go-udiff
            - golang.org/x/term
            - k8s.io/api/
            - github.com/topospread/topospread/internal/kube/
            - github.com/topospread/topospread/internal/manifest$ # to write YAML
            - github.com/topospread/topospread/internal/text/
            - github.com/topospread/topospread/spread$
            - github.com/topospread/topospread/spread/diag
            - github.com/topospread/topospread/spread/sim # for the types of results, as is verify; see forbidigo
            - github.com/topospread/topospread/spread/verify
        the-model-knows-no-files:
          files: ["**/internal/{model,explore,check,advise}/**", "**/spread/{sim,verify}/*.go", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/manifest, desc: the model works on Kubernetes types }
            - { pkg: github.com/topospread/topospread/internal/source, desc: the model works on Kubernetes types }
        the-scheduler-knows-no-controller:
          files: ["**/internal/{model,model/scheduler,explore}/*.go", "!$test"]
          deny:
            - { pkg: github.com/topospread/topospread/internal/model/actor, desc: controllers call the scheduler }
        libraries-stay-pure:
          files: ["$all", "!$test", "!**/cmd/**", "!**/examples/**", "!**/internal/{cli,run,source,edit,manifest/files,testkit,conformance}/**", "!**/internal/report/*.go", "!**/evaluate/{worker,limit_linux}.go", "!**/internal/render/*.go", "!**/internal/render/{helm,kustomize,flux,argocd,follow,sandbox}/*.go"]
          deny:
            - { pkg: os, desc: "libraries never print, exit or open files" }
            - { pkg: log, desc: libraries never print }
            - { pkg: github.com/topospread/topospread/internal/cli, desc: nothing imports the command line }
            - { pkg: github.com/topospread/topospread/internal/manifest/files, desc: only the command line touches files }
            - { pkg: github.com/topospread/topospread/internal/testkit/fixture, desc: fixtures are for tests }
  exclusions:
    rules:
      - { path-except: internal/report/, linters: [forbidigo] }
      - { path: _test\.go, linters: [gocognit] } # subtests count as nesting
      - { path: _test\.go, linters: [lll] } # a row of a table reads best on one line
      - { source: '// \+kubebuilder:|yaml:"', linters: [lll] } # a marker or a field's tags cannot be wrapped
formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/topospread/topospread]

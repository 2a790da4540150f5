version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose # watch runs for weeks, so a leaked connection adds up
    - depguard # imports point down only
    - errorlint # errors are wrapped with %w and matched with errors.Is
    - gocognit # a function that is hard to follow gets split
    - misspell
    - modernize # one way to write each loop and slice operation
    - nolintlint # an exception names its linter and its reason
    - revive # exported names are documented
    - rowserrcheck # a query that stopped early is not an empty result
    - testifylint # an assertion that cannot fail is no test
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        diagnostics:
          files: ["**/diagnostics/**"]
          deny:
            - { pkg: github.com/snagwatch/snagwatch/agent, desc: diagnostics has no store or screen }
            - { pkg: github.com/snagwatch/snagwatch/prompts, desc: diagnostics has no model }
            - { pkg: github.com/snagwatch/snagwatch/sandbox, desc: diagnostics runs no fixes }
        prompts:
          files: ["**/prompts/**", "!$test"]
          deny:
            - { pkg: github.com/snagwatch/snagwatch/agent, desc: imports point down only }
            - { pkg: os, desc: prompts does no I/O }
            - { pkg: net, desc: prompts does no I/O }
        render:
          files: ["**/agent/internal/render/**", "!$test"]
          deny:
            - { pkg: github.com/snagwatch/snagwatch/agent, desc: render lays out documents and knows no report }
            - { pkg: github.com/snagwatch/snagwatch/diagnostics/finding, desc: render knows no findings }
        internal:
          files: ["**/agent/internal/**", "!**/agent/internal/faults/**", "!**/agent/internal/fleet/*_test.go"] # those test the whole program
          deny:
            - { pkg: github.com/snagwatch/snagwatch/agent$, desc: agent wires the internal packages, never the reverse }
            - { pkg: github.com/snagwatch/snagwatch/agent/cli, desc: imports point down only }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
run:
  allow-serial-runners: true

version: "2"
run:
  build-tags: [e2e]
linters:
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      # The arrows of docs/architecture.md.
      rules:
        no-kubernetes:
          files: ["**/matcher/**", "**/bpf/**", "**/dataplane/**"]
          deny:
            - {pkg: k8s.io, desc: only the controller knows Kubernetes}
            - {pkg: sigs.k8s.io, desc: only the controller knows Kubernetes}
        matcher:
          list-mode: lax
          files: ["**/matcher/**"]
          allow: [sluice.dev/sluice/matcher]
          deny: [{pkg: sluice.dev/sluice, desc: matcher imports nothing of ours}]
        bpf:
          list-mode: lax
          files: ["**/bpf/**"]
          allow: [sluice.dev/sluice/bpf]
          deny: [{pkg: sluice.dev/sluice, desc: bpf imports nothing of ours}]
        dataplane:
          list-mode: lax
          files: ["**/dataplane/**"]
          allow: [sluice.dev/sluice/matcher, sluice.dev/sluice/bpf, sluice.dev/sluice/dataplane]
          deny: [{pkg: sluice.dev/sluice, desc: dataplane imports only matcher and bpf}]
        controller:
          list-mode: lax
          files: ["**/controller/**"]
          allow: [sluice.dev/sluice/matcher, sluice.dev/sluice/bpf, sluice.dev/sluice/dataplane, sluice.dev/sluice/controller]
          deny: [{pkg: sluice.dev/sluice, desc: "controller imports only matcher, bpf and dataplane"}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [sluice.dev/sluice]

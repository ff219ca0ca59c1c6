version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true

formatters:
  enable:
    - gofmt

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnConstants, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    # Who may import whom. Tests, and the packages named *test that serve them, may import anything.
    depguard:
      rules:
        proto:
          files: ["${base-path}/proto/**", "!$test"]
          list-mode: lax
          allow: [dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: proto imports nothing of ours }
        vm:
          files: ["${base-path}/vm/**", "!$test", "!**/*test/**"]
          list-mode: lax
          allow: [dormouse/vm, dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: vm imports only proto's messages }
            - { pkg: dormouse/proto/rpc, desc: the browser build links no gRPC }
            - { pkg: google.golang.org/grpc, desc: the browser build links no gRPC }
            - { pkg: github.com/asynkron/protoactor-go, desc: vm knows nothing of actors }
            - { pkg: database/sql, desc: vm knows nothing of SQL }
        software:
          files: ["${base-path}/software/**", "!$test", "!${base-path}/software/conformance/**"]
          list-mode: lax
          allow: [dormouse/software, dormouse/vm/blob, dormouse/vm/image]
          deny:
            - { pkg: dormouse/, desc: software knows only the image's format }
        actors:
          files: ["${base-path}/actors/**", "!$test", "!**/*test/**"]
          list-mode: lax
          allow: [dormouse/actors, dormouse/vm, dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: actors imports only vm and proto }
        gateway:
          files: ["${base-path}/gateway/**", "!$test", "!**/*test/**"]
          list-mode: lax
          allow: [dormouse/gateway, dormouse/actors, dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: gateway imports only actors and proto }
        client:
          files: ["${base-path}/gateway/client/**", "!$test"]
          list-mode: lax
          allow: [dormouse/gateway/client, dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: the client links nothing of the server }
        browserwasm:
          files: ["${base-path}/browserwasm/**", "!$test", "!**/*test/**"]
          list-mode: lax
          allow: [dormouse/browserwasm, dormouse/vm, dormouse/proto]
          deny:
            - { pkg: dormouse/, desc: browserwasm imports only vm and proto's messages }
            - { pkg: dormouse/proto/rpc, desc: the browser build links no gRPC }
            - { pkg: google.golang.org/grpc, desc: the browser build links no gRPC }
        frontend:
          files: ["${base-path}/frontend/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: dormouse/, desc: frontend only embeds the pages }
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules

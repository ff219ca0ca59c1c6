version: v2
clean: true
inputs:
  - directory: ../proto
    paths: [../proto/dormouse/v1]
plugins:
  - local: protoc-gen-ts_proto
    out: src/gen
    strategy: all
    opt:
      - outputServices=nice-grpc
      - outputServices=generic-definitions
      - outputJsonMethods=false
      - useExactTypes=false
      - oneof=unions-value
      - removeEnumPrefix=true
      - unrecognizedEnum=false
      - esModuleInterop=true
      - env=browser

version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=dormouse/proto
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=dormouse/proto

# `docker compose up` starts a three-node cluster on 127.0.0.1:6420. See docs/operations.md.
name: dormouse
include:
  - deploy/compose.yaml

# Build from the repository's root: docker build -f deploy/Dockerfile .

ARG GO_IMAGE=golang:1.26-bookworm
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS node

# What the README asks of any machine: Go, Node and make on Debian.
FROM ${GO_IMAGE} AS tools
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -sf ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /src
COPY .ci/setup .ci/
RUN .ci/setup guests

# The slow layer. It holds only what the guests are built from, so most changes leave it cached.
FROM tools AS guests
COPY Makefile go.mod go.sum ./
COPY proto/checkpoint proto/checkpoint
COPY vm/blob vm/blob
COPY vm/fs vm/fs
COPY vm/image vm/image
COPY vm/linux vm/linux
COPY vm/tree vm/tree
COPY software software
RUN make guests

FROM guests AS build
COPY . .
ARG VERSION=devel
RUN make install VERSION=${VERSION} DESTDIR=/installed && mkdir -p /empty/.cache /empty/.local/share

FROM scratch
# For the HTTPS requests that a VM's allow-list lets through.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty /home/dormouse
# The binary, and the licences of all that it holds.
COPY --from=build /installed /
USER 65532:65532
ENV PATH=/usr/local/bin HOME=/home/dormouse DORMOUSE_LISTEN=0.0.0.0:6420
EXPOSE 6420
ENTRYPOINT ["dormouse"]
CMD ["serve"]

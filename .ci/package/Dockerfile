# From the root of a clone: docker build --file .ci/package/Dockerfile --tag snagwatch .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /image/usr/bin/snagwatch ./cmd/snagwatch
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt
RUN install -d -m 1777 /image/tmp && install -d -m 700 /state

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /state /var/lib/snagwatch
USER 65532:65532
# With these, the config is /etc/snagwatch/config.toml and the state /var/lib/snagwatch.
ENV HOME=/nonexistent XDG_CONFIG_HOME=/etc XDG_STATE_HOME=/var/lib
VOLUME /var/lib/snagwatch
ENTRYPOINT ["/usr/bin/snagwatch"]
CMD ["watch", "/logs"]

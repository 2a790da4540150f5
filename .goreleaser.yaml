version: 2
project_name: snagwatch
dist: .dist

builds:
  - main: ./cmd/snagwatch
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/snagwatch/snagwatch/agent/internal/release.tag=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files: [LICENSE, README.md, docs]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: snagwatch <snagwatch@localhost>
    description: |-
      Finds faults in AI agents' transcripts and in logs
      It reads what is new on a schedule, can have a model explain what it
      finds, and writes a reliability report.
    license: MIT
    section: devel
    recommends: [ca-certificates]
    suggests: [bubblewrap]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/snagwatch/copyright }
      - { src: README.md, dst: /usr/share/doc/snagwatch/README.md }
      - { src: docs, dst: /usr/share/doc/snagwatch/docs, type: tree }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# Without this, GoReleaser wants a git remote to publish to.
release:
  disable: true

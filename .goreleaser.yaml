version: 2
project_name: snagwatch
dist: .dist

before:
  hooks:
    - go run .ci/package/generate.go .tools/package {{ .Version }} {{ .CommitDate }}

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
    priority: optional
    dependencies: [adduser]
    recommends: [ca-certificates]
    suggests: [bubblewrap]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/snagwatch/copyright }
      - { src: README.md, dst: /usr/share/doc/snagwatch/README.md }
      - { src: docs, dst: /usr/share/doc/snagwatch/docs, type: tree }
      - { src: copyright, dst: /usr/share/doc/snagwatch/LICENSE, type: symlink }
      - { src: .tools/package/man1/*, dst: /usr/share/man/man1/ }
      - { src: .tools/package/snagwatch.bash, dst: /usr/share/bash-completion/completions/snagwatch }
      - { src: .tools/package/snagwatch.zsh, dst: /usr/share/zsh/vendor-completions/_snagwatch }
      - { src: .tools/package/snagwatch.fish, dst: /usr/share/fish/vendor_completions.d/snagwatch.fish }
      - { src: .ci/package/snagwatch.service, dst: /lib/systemd/system/snagwatch.service }
      - { src: .ci/package/config.toml, dst: /etc/snagwatch/config.toml, type: config }
    scripts:
      postinstall: .ci/package/postinst
      preremove: .ci/package/prerm
      postremove: .ci/package/postrm

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# Without this, GoReleaser wants a git remote to publish to.
release:
  disable: true

// Generate writes the man pages and the shells' completions into a folder. Both come from the table of commands. The
// pages are not made by cobra's generator, which reads the help as Markdown, and so would join the lines of its lists.
package main

import (
	"compress/gzip"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent/cli"
)

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"name": pageName, "roff": escape, "prose": prose, "flags": flags, "upper": strings.ToUpper,
}).Parse(`.TH {{name .Command | upper}} 1 {{.Date}} "snagwatch {{.Release}}" "snagwatch manual"
.nh
.ad l
.SH NAME
{{name .Command | roff}} \- {{or .Short "Find faults in AI agents' transcripts and in logs" | roff}}
.SH SYNOPSIS
{{roff .UseLine}}{{if .HasAvailableSubCommands}} COMMAND{{end}}
.SH DESCRIPTION
{{or .Long .Short | prose}}
{{- if .HasAvailableSubCommands}}.SH COMMANDS
{{range .Commands}}{{if .IsAvailableCommand}}.TP
.BR {{name . | roff}} (1)
{{roff .Short}}
{{end}}{{end}}{{end}}
{{- with flags .LocalFlags}}.SH OPTIONS
{{.}}{{end}}
{{- with flags .InheritedFlags}}.SH OPTIONS OF EVERY COMMAND
{{.}}{{end}}
{{- with .Example}}.SH EXAMPLES
{{prose .}}{{end -}}
.SH SEE ALSO
{{with .Parent}}.BR {{name . | roff}} (1).
{{end}}The manual starts at /usr/share/doc/snagwatch/README.md.
`))

// page is what the template is given.
type page struct {
	*cobra.Command
	Release, Date string
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: generate DIR VERSION RFC3339-DATE")
	}
	if err := generate(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func generate(dir, release, date string) error {
	day, err := time.Parse(time.RFC3339, date)
	if err != nil {
		return err
	}
	pages := filepath.Join(dir, "man1")
	if err := errors.Join(os.RemoveAll(pages), os.MkdirAll(pages, 0o755)); err != nil {
		return err
	}
	root := cli.Command()
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(dir, "snagwatch.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "snagwatch.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "snagwatch.fish"), true),
		writePages(pages, page{root, release, day.Format(time.DateOnly)}),
	)
}

// writePages writes the page of a command, and those of the commands below it.
func writePages(dir string, p page) error {
	file, err := os.Create(filepath.Join(dir, pageName(p.Command)+".1.gz"))
	if err != nil {
		return err
	}
	packed, err := gzip.NewWriterLevel(file, gzip.BestCompression)
	if err != nil {
		return err
	}
	err = errors.Join(pageTemplate.Execute(packed, p), packed.Close(), file.Close())
	for _, verb := range p.Commands() {
		if verb.IsAvailableCommand() {
			err = errors.Join(err, writePages(dir, page{verb, p.Release, p.Date}))
		}
	}
	return err
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// escape keeps roff from reading text as a request, or from setting its dashes and quotes in a form that a shell would not
// take. It lets a long list of choices break after a bar.
var escape = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "|", `|\:`, "\n.", "\n\\&.").Replace

// prose sets each paragraph, and keeps the lines of one that holds an indented list.
func prose(text string) string {
	var roff strings.Builder
	for paragraph := range strings.SplitSeq(strings.Trim(text, "\n"), "\n\n") {
		paragraph = escape("\n" + paragraph)
		if strings.Contains(paragraph, "\n ") || strings.Contains(paragraph, "\t") {
			paragraph = "\n.nf" + paragraph + "\n.fi"
		}
		roff.WriteString(".PP" + paragraph + "\n")
	}
	return roff.String()
}

func flags(set *pflag.FlagSet) string {
	var roff strings.Builder
	set.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			form, meaning := cli.FlagHelp(f)
			roff.WriteString(".TP\n.B " + escape(form+"\n"+meaning) + "\n")
		}
	})
	return roff.String()
}

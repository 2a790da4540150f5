package web

import (
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
)

type digestView struct {
	*report.Digest
	Doc render.Document
}

// digest shows the digest in the making.
func (v *visit) digest() error {
	schedule, err := v.Setup().Config.Digest.Parse()
	if err != nil {
		return err
	}
	digest, err := v.reader.Digest(v.r.Context(), v.now(), schedule)
	if err != nil {
		return err
	}
	return v.show("Digest", digestView{digest, view.Digest(digest, v.rendering())})
}

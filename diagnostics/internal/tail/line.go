package tail

// Line is one line of a source, as UTF-8, without a byte-order mark or line end. It may hold invalid bytes.
type Line struct {
	// Text is valid only until the next line is read.
	Text []byte
	// Path is the file that holds the line, which may be a rotated one. It is "-" for standard input.
	Path string
	// Offset is where the line starts in that file, after any decompression.
	Offset int64
	// Number counts from 1. It is 0 in a file that was read from the middle.
	Number int64
}

package api

import (
	"bytes"
	"io"
	"slices"
)

// exportPart is well under the 4 MiB that gRPC clients take by default.
const exportPart = 256 << 10

// An ExportWriter sends a file as an export's messages.
type ExportWriter func(*ExportVMResponse) error

// Write implements io.Writer.
func (send ExportWriter) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, exportPart) {
		if err := send(&ExportVMResponse{Data: bytes.Clone(part)}); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

// ImportReader returns the file that an import's messages carry.
func ImportReader(first *ImportVMRequest, next func() (*ImportVMRequest, error)) io.Reader {
	return &importReader{next, first.GetData()}
}

type importReader struct {
	next   func() (*ImportVMRequest, error)
	unread []byte
}

func (r *importReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		message, err := r.next()
		if err != nil {
			return 0, err
		}
		r.unread = message.Data
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

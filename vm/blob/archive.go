package blob

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// An export is a header and then every blob, children first, so the root comes
// last and tells a whole file from a truncated one.
//
//	magic | u32 version | root hash | (hash | u32 length | stored form)…
const (
	magic          = "dormouse\x00vm\n"
	archiveVersion = 1
	maxStored      = 2 * MaxPayload
)

// ErrFormat reports a file that is not a whole export that this release reads.
var ErrFormat = errors.New("cannot import")

type archiveHeader struct {
	Magic   [len(magic)]byte
	Version uint32
	Root    Hash
}

type recordHeader struct {
	Hash   Hash
	Length uint32
}

// Export writes everything under root as one file.
func Export(ctx context.Context, w io.Writer, src Source, root Hash) error {
	out := bufio.NewWriterSize(w, 256<<10)
	header := archiveHeader{[len(magic)]byte([]byte(magic)), archiveVersion, root}
	if err := binary.Write(out, binary.LittleEndian, header); err != nil {
		return err
	}
	err := Walk(ctx, src, root, func(b Blob) error {
		// A backup that cannot be restored should fail now, not on that day.
		if _, _, err := b.Open(); err != nil {
			return err
		}
		if err := binary.Write(out, binary.LittleEndian, recordHeader{b.Hash, uint32(len(b.Data))}); err != nil {
			return err
		}
		_, err := out.Write(b.Data)
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// Import reads an export. It hands put each blob once it has checked its hash
// and that all it references came earlier in the same file.
func Import(ctx context.Context, r io.Reader, put func(Blob) error) (Hash, error) {
	in := bufio.NewReaderSize(r, 256<<10)
	root, err := readHeader(in)
	if err != nil {
		return Hash{}, err
	}
	depths := map[Hash]int{}
	for depths[root] == 0 {
		if err := ctx.Err(); err != nil {
			return Hash{}, err
		}
		b, err := readRecord(in)
		if err != nil {
			return Hash{}, err
		}
		if err := admit(b, depths); err != nil {
			return Hash{}, fmt.Errorf("%w: the file is damaged: %w", ErrFormat, err)
		}
		if err := put(b); err != nil {
			return Hash{}, err
		}
	}
	if _, err := in.Peek(1); err == nil {
		return Hash{}, fmt.Errorf("%w: the file goes on past its end", ErrFormat)
	} else if !errors.Is(err, io.EOF) {
		return Hash{}, err
	}
	return root, nil
}

func readHeader(in *bufio.Reader) (Hash, error) {
	if start, err := in.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
		return Hash{}, err
	} else if string(start) != magic {
		return Hash{}, fmt.Errorf("%w: the file is not a Dormouse export", ErrFormat)
	}
	var header archiveHeader
	if err := binary.Read(in, binary.LittleEndian, &header); err != nil {
		return Hash{}, truncated(err)
	}
	if header.Version != archiveVersion {
		return Hash{}, fmt.Errorf("%w: the file has format version %d, newer than this release's %d", ErrFormat, header.Version, archiveVersion)
	}
	return header.Root, nil
}

func readRecord(in io.Reader) (Blob, error) {
	var header recordHeader
	if err := binary.Read(in, binary.LittleEndian, &header); err != nil {
		return Blob{}, truncated(err)
	}
	if header.Length > maxStored {
		return Blob{}, fmt.Errorf("%w: the file is damaged: a blob claims %d bytes", ErrFormat, header.Length)
	}
	// Memory follows the bytes that arrive, not the length that was claimed.
	data := bytes.NewBuffer(make([]byte, 0, min(header.Length, 128<<10)+bytes.MinRead))
	if _, err := io.CopyN(data, in, int64(header.Length)); err != nil {
		return Blob{}, truncated(err)
	}
	return Blob{header.Hash, data.Bytes()}, nil
}

func admit(b Blob, depths map[Hash]int) error {
	refs, payload, err := b.Open()
	if err != nil {
		return err
	}
	// Stores share blobs between VMs, so one must not be able to pad another's.
	if len(b.Data) > len(appendRefs(nil, refs))+1+len(payload) {
		return fmt.Errorf("blob %v is longer compressed than it is plain", b.Hash)
	}
	depth := 1
	for _, ref := range refs {
		if depths[ref] == 0 {
			return fmt.Errorf("it refers to blob %v, which it does not hold", ref)
		}
		depth = max(depth, depths[ref]+1)
	}
	if depth > maxDepth {
		return errors.New("its blobs are nested too deeply")
	}
	depths[b.Hash] = depth
	return nil
}

func truncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the file is truncated", ErrFormat)
	}
	return err
}

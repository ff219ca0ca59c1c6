// Package blob is the content-addressed storage that checkpoints and the image
// are made of. A blob is a payload and references to other blobs, named by the
// SHA-256 of both. Its stored form is
//
//	uvarint count | count × 32-byte hash | encoding byte | payload
//
// so a store can follow references without decompressing anything.
package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// MaxPayload bounds a payload, and so what a forged blob can expand to.
const MaxPayload = 64 << 20

// Errors that no retry will cure.
var (
	ErrNotFound = errors.New("blob not found")
	ErrCorrupt  = errors.New("corrupt blob")
)

// A Hash names a blob.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// ParseHash is the inverse of Hash.String.
func ParseHash(s string) (Hash, error) {
	b, err := hex.DecodeString(s)
	if err != nil || len(b) != len(Hash{}) {
		return Hash{}, fmt.Errorf("%q is not a blob's hash", s)
	}
	return Hash(b), nil
}

// A Blob is a stored form and its name.
type Blob struct {
	Hash Hash
	Data []byte
}

// A Source holds blobs.
type Source interface {
	// Get returns a stored form, or an error that wraps ErrNotFound.
	Get(ctx context.Context, h Hash) ([]byte, error)
}

const (
	encodingRaw = iota
	encodingZstd
)

// The hash makes zstd's own checksum redundant. Constant options cannot fail.
var (
	quick   = compressor(zstd.SpeedFastest, 128<<10)
	tight   = compressor(zstd.SpeedBestCompression, 8<<20)
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxPayload))
		return d
	})
)

func compressor(level zstd.EncoderLevel, window int) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window), zstd.WithEncoderCRC(false))
		return e
	})
}

// New makes a blob.
func New(refs []Hash, payload []byte) Blob { return encode(quick(), refs, payload) }

// NewSmall is New for blobs that are made once and downloaded often.
func NewSmall(refs []Hash, payload []byte) Blob { return encode(tight(), refs, payload) }

// scratch holds room to compress into, so that a blob takes only what it needs.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

func encode(z *zstd.Encoder, refs []Hash, payload []byte) Blob {
	compressed := scratch.Get().(*[]byte)
	defer scratch.Put(compressed)
	*compressed = z.EncodeAll(payload, (*compressed)[:0])
	head, encoding, body := appendRefs(nil, refs), byte(encodingZstd), *compressed
	if len(body) >= len(payload) {
		encoding, body = encodingRaw, payload
	}
	return Blob{sum(head, payload), bytes.Join([][]byte{head, {encoding}, body}, nil)}
}

func appendRefs(head []byte, refs []Hash) []byte {
	head = binary.AppendUvarint(head, uint64(len(refs)))
	for _, h := range refs {
		head = append(head, h[:]...)
	}
	return head
}

// Sum returns the hash that a blob of these parts would have.
func Sum(refs []Hash, payload []byte) Hash { return sum(appendRefs(nil, refs), payload) }

func sum(head, payload []byte) (h Hash) {
	s := sha256.New()
	s.Write(head)
	s.Write(payload)
	s.Sum(h[:0])
	return h
}

// Refs returns the references in a stored form.
func Refs(data []byte) ([]Hash, error) {
	refs, _, err := split(data)
	return refs, err
}

// split returns the references, and where the encoding byte is.
func split(data []byte) ([]Hash, int, error) {
	count, at := binary.Uvarint(data)
	if at <= 0 || at >= len(data) || count > uint64((len(data)-at-1)/len(Hash{})) {
		return nil, 0, fmt.Errorf("%w: its references are cut short", ErrCorrupt)
	}
	refs := make([]Hash, count)
	for i := range refs {
		at += copy(refs[i][:], data[at:])
	}
	return refs, at, nil
}

// Open returns a blob's parts, having checked them against its hash.
func (b Blob) Open() (refs []Hash, payload []byte, err error) {
	refs, at, err := split(b.Data)
	if err != nil {
		return nil, nil, fmt.Errorf("%v: %w", b.Hash, err)
	}
	payload = b.Data[at+1:]
	if b.Data[at] != encodingRaw {
		if payload, err = decoder().DecodeAll(payload, nil); err != nil {
			return nil, nil, fmt.Errorf("%w %v: %w", ErrCorrupt, b.Hash, err)
		}
	}
	if sum(b.Data[:at], payload) != b.Hash {
		return nil, nil, fmt.Errorf("%w %v: its contents do not match its hash", ErrCorrupt, b.Hash)
	}
	return refs, payload, nil
}

// Read fetches and opens a blob.
func Read(ctx context.Context, src Source, h Hash) (refs []Hash, payload []byte, err error) {
	data, err := src.Get(ctx, h)
	if err != nil {
		return nil, nil, err
	}
	return Blob{h, data}.Open()
}

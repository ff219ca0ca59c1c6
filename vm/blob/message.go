package blob

import (
	"fmt"

	"google.golang.org/protobuf/proto"
)

// Marshal encodes a payload. The same message always gives the same bytes, and
// so the same blob.
func Marshal(m proto.Message) []byte {
	payload, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		// Only a string that is not UTF-8 can cause this; guests' text is kept as bytes.
		panic(err)
	}
	return payload
}

// Unmarshal decodes a payload.
func Unmarshal(payload []byte, m proto.Message) error {
	if err := proto.Unmarshal(payload, m); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil
}

// Unmarshal decodes the Ref's payload and lets go of its body. It may return *Missing.
func (r *Ref) Unmarshal(m proto.Message) (Links, error) {
	body, err := r.Body()
	if err != nil {
		return nil, err
	}
	if err := Unmarshal(body.Payload, m); err != nil {
		return nil, err
	}
	r.Forget()
	return body.Links, nil
}

package vmtest

import "math/rand/v2"

// Noise returns bytes that do not compress, and are the same every time.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// Package containment holds no code, only the tests that run careless and broken
// programs on a real server, beside a VM that must not notice.
package containment

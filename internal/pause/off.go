//go:build !pause

package pause

// Enabled reports whether steps are compiled in.
const Enabled = false

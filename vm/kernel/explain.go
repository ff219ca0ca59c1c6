package kernel

import (
	"errors"
	"fmt"

	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// Exhausted returns the error that names a limit to the API's caller.
func Exhausted(limit string, value int64) error {
	return status.Errorf(status.ResourceExhausted, "the VM's limit %s (%d) would be exceeded", limit, value)
}

var errnoCodes = map[linux.Errno]status.Code{
	linux.ENOENT:       status.NotFound,
	linux.EEXIST:       status.AlreadyExists,
	linux.EINVAL:       status.InvalidArgument,
	linux.ENAMETOOLONG: status.InvalidArgument,
	linux.ENOMEM:       status.ResourceExhausted,
	linux.ENOSPC:       status.ResourceExhausted,
	linux.EFBIG:        status.ResourceExhausted,
	linux.EIO:          status.DataLoss,
}

// Explain turns an errno into an error for the API's caller, and says what was
// being done. Anything else, waits included, passes through.
func Explain(err error, format string, args ...any) error {
	errno, ok := errors.AsType[linux.Errno](err)
	if !ok {
		return err
	}
	code, known := errnoCodes[errno]
	if !known {
		// Not PermissionDenied, even for EACCES: that is about the caller's token.
		code = status.FailedPrecondition
	}
	return status.Errorf(code, "%s: %v", fmt.Sprintf(format, args...), err)
}

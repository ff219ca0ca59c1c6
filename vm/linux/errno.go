// Package linux holds the numbers and structures of the guest ABI. They are
// spelled as in Linux's headers, so that its manual pages apply, and do not
// depend on the host, which may be a browser.
package linux

import "strconv"

// An Errno is why a system call failed.
type Errno uint8

// The errors that the kernel returns.
const (
	EPERM        Errno = 1
	ENOENT       Errno = 2
	ESRCH        Errno = 3
	EINTR        Errno = 4
	EIO          Errno = 5
	ENXIO        Errno = 6
	E2BIG        Errno = 7
	ENOEXEC      Errno = 8
	EBADF        Errno = 9
	ECHILD       Errno = 10
	EAGAIN       Errno = 11
	ENOMEM       Errno = 12
	EACCES       Errno = 13
	EFAULT       Errno = 14
	EBUSY        Errno = 16
	EEXIST       Errno = 17
	EXDEV        Errno = 18
	ENODEV       Errno = 19
	ENOTDIR      Errno = 20
	EISDIR       Errno = 21
	EINVAL       Errno = 22
	ENFILE       Errno = 23
	EMFILE       Errno = 24
	ENOTTY       Errno = 25
	ETXTBSY      Errno = 26
	EFBIG        Errno = 27
	ENOSPC       Errno = 28
	ESPIPE       Errno = 29
	EROFS        Errno = 30
	EMLINK       Errno = 31
	EPIPE        Errno = 32
	ERANGE       Errno = 34
	EDEADLK      Errno = 35
	ENAMETOOLONG Errno = 36
	ENOLCK       Errno = 37
	ENOSYS       Errno = 38
	ENOTEMPTY    Errno = 39
	ELOOP        Errno = 40
	EOVERFLOW    Errno = 75
	ENOTSOCK     Errno = 88
	EOPNOTSUPP   Errno = 95
	EAFNOSUPPORT Errno = 97
	ECONNRESET   Errno = 104
	ECONNREFUSED Errno = 111
)

var errnoText = [...]string{
	EPERM:        "Operation not permitted",
	ENOENT:       "No such file or directory",
	ESRCH:        "No such process",
	EINTR:        "Interrupted system call",
	EIO:          "Input/output error",
	ENXIO:        "No such device or address",
	E2BIG:        "Argument list too long",
	ENOEXEC:      "Exec format error",
	EBADF:        "Bad file descriptor",
	ECHILD:       "No child processes",
	EAGAIN:       "Resource temporarily unavailable",
	ENOMEM:       "Cannot allocate memory",
	EACCES:       "Permission denied",
	EFAULT:       "Bad address",
	EBUSY:        "Device or resource busy",
	EEXIST:       "File exists",
	EXDEV:        "Invalid cross-device link",
	ENODEV:       "No such device",
	ENOTDIR:      "Not a directory",
	EISDIR:       "Is a directory",
	EINVAL:       "Invalid argument",
	ENFILE:       "Too many open files in system",
	EMFILE:       "Too many open files",
	ENOTTY:       "Inappropriate ioctl for device",
	ETXTBSY:      "Text file busy",
	EFBIG:        "File too large",
	ENOSPC:       "No space left on device",
	ESPIPE:       "Illegal seek",
	EROFS:        "Read-only file system",
	EMLINK:       "Too many links",
	EPIPE:        "Broken pipe",
	ERANGE:       "Numerical result out of range",
	EDEADLK:      "Resource deadlock avoided",
	ENAMETOOLONG: "File name too long",
	ENOLCK:       "No locks available",
	ENOSYS:       "Function not implemented",
	ENOTEMPTY:    "Directory not empty",
	ELOOP:        "Too many levels of symbolic links",
	EOVERFLOW:    "Value too large for defined data type",
	ENOTSOCK:     "Socket operation on non-socket",
	EOPNOTSUPP:   "Operation not supported",
	EAFNOSUPPORT: "Address family not supported by protocol",
	ECONNRESET:   "Connection reset by peer",
	ECONNREFUSED: "Connection refused",
}

func (e Errno) Error() string {
	if int(e) < len(errnoText) && errnoText[e] != "" {
		return errnoText[e]
	}
	return "errno " + strconv.Itoa(int(e))
}

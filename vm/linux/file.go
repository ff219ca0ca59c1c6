package linux

// File types and permission bits.
const (
	S_IFMT   = 0o170000
	S_IFSOCK = 0o140000
	S_IFLNK  = 0o120000
	S_IFREG  = 0o100000
	S_IFDIR  = 0o040000
	S_IFCHR  = 0o020000
	S_IFIFO  = 0o010000
	S_IPERM  = 0o007777
)

// Kinds of access, as in access(2).
const (
	X_OK = 1 << iota
	W_OK
	R_OK
)

// Flags of open.
const (
	O_RDONLY    = 0
	O_WRONLY    = 1
	O_RDWR      = 2
	O_ACCMODE   = 3
	O_CREAT     = 0o100
	O_EXCL      = 0o200
	O_NOCTTY    = 0o400
	O_TRUNC     = 0o1000
	O_APPEND    = 0o2000
	O_NONBLOCK  = 0o4000
	O_DSYNC     = 0o10000
	O_DIRECTORY = 0o200000
	O_NOFOLLOW  = 0o400000
	O_CLOEXEC   = 0o2000000
	O_PATH      = 0o10000000
	O_TMPFILE   = 0o20000000 // without the O_DIRECTORY that libc adds
)

// Arguments of the *at calls.
const (
	AT_FDCWD            = -100
	AT_SYMLINK_NOFOLLOW = 0x100
	AT_REMOVEDIR        = 0x200
	AT_SYMLINK_FOLLOW   = 0x400
	AT_EMPTY_PATH       = 0x1000

	RENAME_NOREPLACE = 1
	RENAME_EXCHANGE  = 2

	UTIME_NOW  = 1<<30 - 1
	UTIME_OMIT = 1<<30 - 2
)

// Origins of lseek.
const (
	SEEK_SET = iota
	SEEK_CUR
	SEEK_END
	SEEK_DATA
	SEEK_HOLE
)

// Commands of fcntl and flock.
const (
	F_DUPFD         = 0
	F_GETFD         = 1
	F_SETFD         = 2
	F_GETFL         = 3
	F_SETFL         = 4
	F_GETLK         = 5
	F_SETLK         = 6
	F_SETLKW        = 7
	F_GETLK64       = 12
	F_SETLK64       = 13
	F_SETLKW64      = 14
	F_OFD_GETLK     = 36
	F_OFD_SETLK     = 37
	F_OFD_SETLKW    = 38
	F_DUPFD_CLOEXEC = 1030
	F_GETPIPE_SZ    = 1032

	FD_CLOEXEC = 1

	F_RDLCK = 0
	F_WRLCK = 1
	F_UNLCK = 2

	LOCK_SH = 1
	LOCK_EX = 2
	LOCK_NB = 4
	LOCK_UN = 8
)

// Events of poll.
const (
	POLLIN     = 0x1
	POLLPRI    = 0x2
	POLLOUT    = 0x4
	POLLERR    = 0x8
	POLLHUP    = 0x10
	POLLNVAL   = 0x20
	POLLRDNORM = 0x40
	POLLWRNORM = 0x100
)

// Limits.
const (
	NAME_MAX = 255
	PATH_MAX = 4096
	PIPE_BUF = 4096
	IOV_MAX  = 1024
)

// Mkdev combines a device's major and minor numbers.
func Mkdev(major, minor uint32) uint32 { return major<<8 | minor&0xff | minor&^0xff<<12 }

// Flock is struct flock.
type Flock struct {
	Type, Whence int16
	_            int32
	Start, Len   int64
	PID          int32
	_            int32
}

// Statfs is struct statfs.
type Statfs struct {
	Type, BlockSize                                       uint32
	Blocks, FreeBlocks, AvailBlocks, Files, FreeFiles, ID uint64
	NameLength, FragmentSize, Flags                       uint32
	_                                                     [4]uint32
}

package linux

// Termios is the kernel's struct termios.
type Termios struct {
	Input, Output, Control, Local uint32
	Line                          uint8
	Chars                         [19]uint8
}

// Winsize is struct winsize.
type Winsize struct{ Rows, Cols, Width, Height uint16 }

// Input flags.
const (
	ISTRIP = 0x20
	INLCR  = 0x40
	IGNCR  = 0x80
	ICRNL  = 0x100
	IXON   = 0x400
	IXANY  = 0x800
	IUTF8  = 0x4000
)

// Output flags.
const (
	OPOST  = 0x1
	OLCUC  = 0x2
	ONLCR  = 0x4
	OCRNL  = 0x8
	ONOCR  = 0x10
	ONLRET = 0x20
	XTABS  = 0x1800
)

// Control flags.
const (
	B38400 = 0xf
	CS8    = 0x30
	CREAD  = 0x80
)

// Local flags.
const (
	ISIG    = 0x1
	ICANON  = 0x2
	ECHO    = 0x8
	ECHOE   = 0x10
	ECHOK   = 0x20
	ECHONL  = 0x40
	NOFLSH  = 0x80
	TOSTOP  = 0x100
	ECHOCTL = 0x200
	ECHOKE  = 0x800
	IEXTEN  = 0x8000
)

// Indexes of Termios.Chars.
const (
	VINTR = iota
	VQUIT
	VERASE
	VKILL
	VEOF
	VTIME
	VMIN
	VSWTC
	VSTART
	VSTOP
	VSUSP
	VEOL
	VREPRINT
	VDISCARD
	VWERASE
	VLNEXT
	VEOL2
)

// Requests of ioctl, and their arguments.
const (
	TCGETS     = 0x5401
	TCSETS     = 0x5402
	TCSETSW    = 0x5403
	TCSETSF    = 0x5404
	TCSBRK     = 0x5409
	TCXONC     = 0x540a
	TCFLSH     = 0x540b
	TIOCSCTTY  = 0x540e
	TIOCGPGRP  = 0x540f
	TIOCSPGRP  = 0x5410
	TIOCOUTQ   = 0x5411
	TIOCGWINSZ = 0x5413
	TIOCSWINSZ = 0x5414
	FIONREAD   = 0x541b
	FIONBIO    = 0x5421
	TIOCNOTTY  = 0x5422
	TIOCGSID   = 0x5429
	FIONCLEX   = 0x5450
	FIOCLEX    = 0x5451
	TIOCGPTN   = 0x80045430
	TIOCSPTLCK = 0x40045431

	TCOOFF = 0
	TCOON  = 1
	TCION  = 3

	TCIFLUSH  = 0
	TCOFLUSH  = 1
	TCIOFLUSH = 2
)

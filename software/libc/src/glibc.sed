# Small edits to musl, where scripts expect what glibc does.

# The words for errors and signals.
s|"No error information"|"Success"|
s|"Illegal byte sequence"|"Invalid or incomplete multibyte or wide character"|
s|"Domain error"|"Numerical argument out of domain"|
s|"Result not representable"|"Numerical result out of range"|
s|"Not a tty"|"Inappropriate ioctl for device"|
s|"Value too large for data type"|"Value too large for defined data type"|
s|"Out of memory"|"Cannot allocate memory"|
s|"Resource busy"|"Device or resource busy"|
s|"Invalid seek"|"Illegal seek"|
s|"Cross-device link"|"Invalid cross-device link"|
s|"Operation timed out"|"Connection timed out"|
s|"I/O error"|"Input/output error"|
s|"Symbolic link loop"|"Too many levels of symbolic links"|
s|"Filename too long"|"File name too long"|
s|"No file descriptors available"|"Too many open files"|
s|"No child process"|"No child processes"|
s|"Resource deadlock would occur"|"Resource deadlock avoided"|
s|"Not a socket"|"Socket operation on non-socket"|
s|"Not supported"|"Operation not supported"|
s|"Network unreachable"|"Network is unreachable"|
s|"Quota exceeded"|"Disk quota exceeded"|
s|"Arithmetic exception|"Floating point exception|
s|"Child process status|"Child exited|

# Regular expressions: \x is x, as are [[=x=]] and [[.x.]], and extended ones have back-references.
s/case 'x':/case 256:/
s|if (!ere && (unsigned)\*s-'1' < 9)|if ((unsigned)*s-'1' < 9)|
/^\t\tif (\*s == '\[' && (s\[1\] == '\.' || s\[1\] == '='))$/ {
	a { len = mbtowc(&wc, s+2, -1); if (len <= 0 || s[len+2] != s[1] || s[len+3] != ']') return REG_ECOLLATE; len += 4; }
	n;N;d
}

# A time zone with summer time but no rule for it, such as EST5EDT, follows the United States.
/getrule(&s, r0);/i if (__daylight && *s != ',') s = ",M3.2.0,M11.1.0";

# A struct tm that names no zone, as jq's do not, is in the local one.
/if (p != __utc && p != __tzname\[0\]/i if (!p) p = __tzname[tm->tm_isdst > 0];

# ß has no capital of its own, and emoji newer than musl's tables are wide too.
s/return casemap(wc, 1);/return wc == 0xdf ? wc : casemap(wc, 1);/
s/return towupper(wc) != wc;/return wc == 0xdf || towupper(wc) != wc;/
/if (wc < 0xffU)/i if (wc-0x1f947U < 0xb9 || wc-0x1fa70U < 0x90) return 2;

/* The kernel has nothing to say that fstatat does not. musl's own fallback loses device numbers. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define TIMESTAMP(t) {.tv_sec = (t).tv_sec, .tv_nsec = (t).tv_nsec}

int statx(int dir, const char *restrict path, int flags, unsigned wanted, struct statx *restrict result)
{
	struct stat st;
	if (fstatat(dir, path, &st, flags & (AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))) return -1;
	*result = (struct statx){
		.stx_mask = STATX_BASIC_STATS,
		.stx_dev_major = major(st.st_dev),
		.stx_dev_minor = minor(st.st_dev),
		.stx_rdev_major = major(st.st_rdev),
		.stx_rdev_minor = minor(st.st_rdev),
		.stx_ino = st.st_ino,
		.stx_mode = st.st_mode,
		.stx_nlink = st.st_nlink,
		.stx_uid = st.st_uid,
		.stx_gid = st.st_gid,
		.stx_size = st.st_size,
		.stx_blksize = st.st_blksize,
		.stx_blocks = st.st_blocks,
		.stx_atime = TIMESTAMP(st.st_atim),
		.stx_mtime = TIMESTAMP(st.st_mtim),
		.stx_ctime = TIMESTAMP(st.st_ctim),
	};
	return 0;
}

/* What a C program can do that a shell script cannot. It prints what it sees,
 * and must print the same on Linux and in a VM. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long show(const char *what, long result)
{
	printf("%s: %ld %s\n", what, result, result == -1 ? strerror(errno) : "");
	return result;
}

#define SHOW(expression) show(#expression, expression)

static int reap(pid_t pid)
{
	int status;
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {}
	return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

#define IN_CHILD(expression) \
	do { \
		pid_t child = fork(); \
		if (!child) _exit((expression, 0)); \
		show("child status", reap(child)); \
	} while (0)

static sigjmp_buf escape;
static volatile sig_atomic_t caught;
static int wake[2];

static void count(int sig) { caught++; }
static void jump(int sig) { siglongjmp(escape, sig); }
static void feed(int sig) { caught = write(wake[1], "x", 1); }
static void inspect(int sig, siginfo_t *info, void *context) { caught = info->si_pid == getpid() && info->si_signo == sig; }

static void handle(int sig, void (*handler)(int), int flags)
{
	sigaction(sig, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, 0);
}

static void alarm_every(int microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, 0);
}

static int descend(int depth, int (*bottom)(void))
{
	volatile char frame[100] = {1};
	return depth ? descend(depth - 1, bottom) + frame[0] : bottom();
}

static int leave(void) { siglongjmp(escape, 0); }

static void jumps(void)
{
	for (volatile int round = 0; round < 3; round++) {
		int value = sigsetjmp(escape, 0);
		if (!value) descend(500, leave);
		SHOW(value + round);
	}
	/* Out of a handler that interrupted a loop with no calls, and twice, so the mask is restored. */
	handle(SIGALRM, jump, 0);
	for (volatile int round = 0; round < 2; round++) {
		if (!sigsetjmp(escape, 1)) {
			setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, 0);
			for (;;) caught = 0;
		}
		SHOW(round);
	}
}

static void signals(void)
{
	char byte;
	sigset_t set, pending;
	SHOW(pipe(wake));
	handle(SIGALRM, count, 0);
	alarm_every(5000);
	SHOW(read(wake[0], &byte, 1));
	SHOW(nanosleep(&(struct timespec){100}, 0));
	SHOW(pause());
	handle(SIGALRM, feed, SA_RESTART);
	SHOW(read(wake[0], &byte, 1));
	SHOW(poll(0, 0, -1));
	alarm_every(0);

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, 0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = inspect, .sa_flags = SA_SIGINFO | SA_RESETHAND}, 0);
	caught = 0;
	raise(SIGUSR1);
	sigpending(&pending);
	SHOW(sigismember(&pending, SIGUSR1) && !caught);
	sigemptyset(&pending);
	SHOW(sigsuspend(&pending));
	SHOW(caught);
	IN_CHILD((raise(SIGUSR1), sigprocmask(SIG_UNBLOCK, &set, 0)));
	IN_CHILD(abort());
	IN_CHILD(*(volatile int *)-4096 = 1);
	IN_CHILD(descend(1 << 30, 0));
}

static int fork_at_depth(void)
{
	pid_t pid = fork();
	return pid ? reap(pid) : -1000;
}

static void children(void)
{
	int sum = descend(100, fork_at_depth);
	if (sum < 0) _exit(sum + 1000);
	SHOW(sum);

	volatile int shared = 0;
	pid_t pid = vfork();
	if (!pid) {
		shared = 7;
		execlp("sh", "sh", "-c", "exit 3", (char *)0);
		_exit(127);
	}
	SHOW(reap(pid) * 10 + shared);

	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 1, "spawned", O_WRONLY | O_CREAT, 0600);
	char *argv[] = {"echo", "from a child", 0}, line[40];
	SHOW(posix_spawnp(&pid, "no-such-program", 0, 0, argv, environ) == ENOENT);
	SHOW(posix_spawnp(&pid, "echo", &actions, 0, argv, environ));
	SHOW(reap(pid));
	FILE *output = popen("cat spawned; exit 2", "r");
	fputs(fgets(line, sizeof line, output), stdout);
	SHOW(pclose(output));
	SHOW(system("kill $$"));
	SHOW(wait(0));
}

static void files(void)
{
	int fd = open("locked", O_RDWR | O_CREAT, 0600), other = open("locked", O_RDWR);
	SHOW(flock(fd, LOCK_EX));
	SHOW(flock(other, LOCK_SH | LOCK_NB));
	struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 5}, probe = {.l_type = F_RDLCK};
	SHOW(fcntl(fd, F_SETLK, &range));
	IN_CHILD((SHOW(fcntl(fd, F_SETLK, &range)), fcntl(fd, F_GETLK, &probe), SHOW(probe.l_start + (probe.l_pid == getppid()))));
	close(other);
	IN_CHILD(SHOW(fcntl(fd, F_SETLK, &range)));

	SHOW(pwrite(fd, "mapped", 6, 4096));
	puts(mmap(0, 100, PROT_READ, MAP_PRIVATE, fd, 4096));
	SHOW(lseek(fd, 5000000000, SEEK_SET) == 5000000000);
	SHOW(read(open("locked", O_RDONLY), (void *)-4096, 10));
}

static void terminals(void)
{
	int master, slave;
	char text[40] = {0};
	SHOW(openpty(&master, &slave, 0, 0, &(struct winsize){.ws_row = 5, .ws_col = 7}));
	SHOW(isatty(slave) && !strncmp(ttyname(slave), "/dev/pts/", 9));
	SHOW(write(master, "cax\x7ft\r", 6));
	fd_set readable;
	FD_ZERO(&readable);
	FD_SET(slave, &readable);
	SHOW(select(slave + 1, &readable, 0, 0, 0));
	SHOW(read(slave, text, sizeof text));
	fputs(text, stdout);
	close(master);
	SHOW(write(slave, "x", 1));
}

int main(int argc, char **argv, char **environment)
{
	setvbuf(stdout, 0, _IOLBF, 0);
	SHOW(argc == 1 && !argv[1] && environment == environ);
	jumps();
	signals();
	children();
	files();
	terminals();
	return 9;
}

// Bindings for processes, signals and facts about the system.
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host.h"

SYSCALL(kill, kill(a[0].number, a[1].number))
SYSCALL(getpid, getpid())
SYSCALL(getppid, getppid())
SYSCALL(getuid, getuid())
SYSCALL(getgid, getgid())
SYSCALL(getrandom, getrandom(a[0].bytes, a[0].length, 0))

BINDING(exit) {
	_exit(a[0].number);
}

static char **new_list(JSContext *ctx, JSValueConst array) {
	uint32_t count = array_length(ctx, array);
	char **list = js_mallocz(ctx, (count + 1) * sizeof *list);
	for (uint32_t i = 0; list && i < count; i++) {
		JSValue item = JS_GetPropertyUint32(ctx, array, i);
		list[i] = (char *)JS_ToCString(ctx, item);
		JS_FreeValue(ctx, item);
	}
	return list;
}

static void free_list(JSContext *ctx, char **list) {
	for (char **item = list; item && *item; item++)
		JS_FreeCString(ctx, *item);
	js_free(ctx, list);
}

// arrange gives the child fds[i] as descriptor i. Each goes by way of a spare number above them
// all, so that none is overwritten before it is copied.
static void arrange(posix_spawn_file_actions_t *actions, const int32_t *fds, int count) {
	int spare = count;
	for (int i = 0; i < count; i++)
		spare = fds[i] < spare ? spare : fds[i] + 1;
	for (int i = 0; i < count; i++)
		posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
	for (int i = 0; i < count; i++) {
		posix_spawn_file_actions_adddup2(actions, spare + i, i);
		posix_spawn_file_actions_addclose(actions, spare + i);
	}
}

BINDING(spawn) {
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	arrange(&actions, (int32_t *)a[3].bytes, a[3].length / sizeof(int32_t));
	if (a[4].length)
		posix_spawn_file_actions_addchdir_np(&actions, a[4].text);

	posix_spawnattr_t attributes;
	sigset_t ignored;
	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (a[5].number ? POSIX_SPAWN_SETSID : 0));

	char **argv = new_list(ctx, a[1].value), **envp = new_list(ctx, a[2].value);
	pid_t pid;
	int error = argv && envp ? posix_spawn(&pid, a[0].text, &actions, &attributes, argv, envp) : ENOMEM;
	free_list(ctx, argv);
	free_list(ctx, envp);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return JS_NewInt32(ctx, error ? -error : pid);
}

BINDING(reap) {
	int status;
	if (waitpid(a[0].number, &status, WNOHANG) <= 0)
		return JS_NULL;
	return WIFSIGNALED(status) ? NUMBERS(0, WTERMSIG(status)) : NUMBERS(WEXITSTATUS(status), 0);
}

// A handler cannot run JavaScript, so it writes the signal's number to a pipe that the loop polls.
static int signal_pipe[2];

static void note_signal(int number) {
	int saved = errno;
	(void)!write(signal_pipe[1], &(uint8_t){number}, 1);
	errno = saved;
}

SYSCALL(openSignalPipe, pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) ? -1 : signal_pipe[0])

BINDING(sigaction) {
	void (*const handlers[])(int) = {SIG_DFL, SIG_IGN, note_signal};
	struct sigaction action = {.sa_handler = handlers[a[1].number], .sa_flags = SA_RESTART};
	return result(ctx, sigaction(a[0].number, &action, NULL));
}

BINDING(now) {
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return JS_NewFloat64(ctx, time.tv_sec * 1e3 + time.tv_nsec / 1e6);
}

BINDING(rusage) {
	struct rusage r = {0};
	getrusage(RUSAGE_SELF, &r);
	return NUMBERS(r.ru_utime.tv_sec * 1e6 + r.ru_utime.tv_usec, r.ru_stime.tv_sec * 1e6 + r.ru_stime.tv_usec, r.ru_maxrss * 1024.0);
}

BINDING(sysinfo) {
	struct sysinfo s = {0};
	sysinfo(&s);
	return NUMBERS(s.uptime, (double)s.totalram * s.mem_unit, (double)s.freeram * s.mem_unit, sysconf(_SC_NPROCESSORS_ONLN),
		s.loads[0] / 65536.0, s.loads[1] / 65536.0, s.loads[2] / 65536.0);
}

BINDING(uname) {
	struct utsname u = {0};
	uname(&u);
	return strings(ctx, (char *[]){u.sysname, u.nodename, u.release, u.version, u.machine, NULL});
}

BINDING(getpwuid) {
	struct passwd *user = getpwuid(getuid());
	return user ? strings(ctx, (char *[]){user->pw_name, user->pw_dir, user->pw_shell, NULL}) : JS_NewInt32(ctx, -ENOENT);
}

const Binding process_bindings[] = {
	ENTRY(spawn, "svvbsi"), ENTRY(reap, "i"), ENTRY(kill, "ii"), ENTRY(exit, "i"),
	ENTRY(openSignalPipe, ""), ENTRY(sigaction, "ii"),
	ENTRY(getpid, ""), ENTRY(getppid, ""), ENTRY(getuid, ""), ENTRY(getgid, ""), ENTRY(getpwuid, ""),
	ENTRY(now, ""), ENTRY(rusage, ""), ENTRY(sysinfo, ""), ENTRY(uname, ""), ENTRY(getrandom, "b"),
	{0},
};

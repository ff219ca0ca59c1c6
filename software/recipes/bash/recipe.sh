# GNU Bash, with readline and job control.
version=5.2.37
licence=GPL-3.0-or-later
source=debian:b/bash/bash_5.2.37.orig.tar.xz
sha256=370704c9c859f4060b7df19055e43bb9b5fa09d887699cf6ba87885c5485d36a
needs=ncurses
casts=yes

# Without iconv this function lacks a parameter that its callers pass.
sed -i 's/^fnx_fromfs (string)$/fnx_fromfs (string, length)/' lib/sh/fnxform.c
# A child forgets a Ctrl-C that comes before it has reset its handlers, so a loop of short commands goes on.
sed -i '/^execute_disk_command (/,/^}/s/restore_original_signals ();/& if (interrupt_state \&\& !async) kill (getpid (), SIGINT);/' execute_cmd.c
# After a Ctrl-C just before a fork, the child takes the terminal from the new prompt, and the shell exits.
sed -i '/^throw_to_top_level/,/^}/s/give_terminal_to (shell_pgrp, 0);/{ if (getpid () == shell_pgrp \&\& pipeline_pgrp > 0 \&\& pipeline_pgrp != shell_pgrp) { kill (-pipeline_pgrp, SIGKILL); kill_current_pipeline (); } & }/' sig.c
CFLAGS+=" -Wno-implicit-function-declaration -Wno-implicit-int -Wno-deprecated-non-prototype -Wno-parentheses"
CPPFLAGS+=" -DDEFAULT_PATH_VALUE='\"/usr/local/bin:/opt/dormouse/bin:/usr/bin:/bin\"'"
configure --without-bash-malloc --disable-net-redirections \
	bash_cv_{getcwd_malloc,printf_a_format,func_snprintf,func_vsnprintf}=yes \
	bash_cv_{job_control_missing,sys_named_pipes,func_sigsetjmp,dev_stdin}=present \
	bash_cv_{unusable_rtsigs,wcwidth_broken,getenv_redef,func_strcoll_broken,wcontinued_broken}=no \
	bash_cv_dev_fd=standard bash_cv_wexitstatus_offset=8 bash_cv_termcap_lib=libtinfo
make bash
install -D bash "$out/bin/bash"
ln -s bash "$out/bin/sh"

# For make conformance.
mkdir -p "$out/host/check"
for name in printenv recho xcase zecho; do $CC -w -DHAVE_CONFIG_H -I. -Iinclude -std=gnu89 "support/$name.c" -o "$out/host/check/$name"; done

#!/bin/bash
# Runs in a VM, in a package's unpacked source, and stands in for its "make check".
#   suite.sh list PACKAGE
#   suite.sh run PACKAGE TEST
action=$1 package=$2 test=${3-}

case $package in
bash) folder=tests prefix=run- suffix= ;;
coreutils) folder=tests prefix='' suffix=.sh ;;
grep) folder=tests prefix='' suffix= ;;
sed) folder=testsuite prefix='' suffix=.sh ;;
esac

if [[ $action == list ]]; then
	cd "$folder" || exit
	if [[ $package == bash ]]; then
		printf '%s\n' run-* | grep -vx 'run-\(all\|minimal\|gprof\)'
	else
		grep -rl '^\. .*/init\.sh' --include="*$suffix" --exclude={'*.cfg',init.sh,sample-test}
	fi | sed "s/^$prefix//; s/$suffix\$//" | sort
	exit
fi

script=$prefix$test$suffix
export PATH=$PWD/check:$PATH

if [[ $package == bash ]]; then
	cp /bin/bash check/{printenv,recho,xcase,zecho} .
	cp check/* "$folder"
	seq 5000 | tee config.h >version.h # any text will do
	cd "$folder" || exit
	# The script prints any difference from the expected output, after warnings on standard error.
	differences=$(THIS_SH=$OLDPWD/bash BUILD_DIR=$OLDPWD BASH_TSTOUT=/tmp/output PATH=.:$PATH sh "$script" | grep -av '^warning')
	printf %s "$differences"
	[[ -z $differences ]]
	exit
fi

commands=(/opt/dormouse/pkgs/"$package"/*/bin/*)
version=${commands[0]%/bin/*}
built_programs=$(printf '%s\n' "${commands[@]##*/}" | grep -vx coreutils | sed 's/^install$/ginstall/' | xargs)
ln -s /bin/coreutils check/ginstall
mkdir -p "${package/#[cg]*/src}"
ln -s "${commands[@]}" "${package/#[cg]*/src}"

export built_programs VERSION=${version##*/} PACKAGE_VERSION=${version##*/} PACKAGE_BUGREPORT=bug-$package@gnu.org
export abs_top_builddir=$PWD abs_top_srcdir=$PWD abs_srcdir=$PWD top_srcdir=. srcdir=. CONFIG_HEADER=$PWD/check/config.h
export AWK=gawk EGREP='grep -E' PERL=false CC=false MAKE=make SHELL=/bin/bash TMPDIR=/tmp PCRE_WORKS=1 fail=0
export LC_ALL=C LOCALE_FR=none LOCALE_FR_UTF8=none LOCALE_JA=none host_os=linux-musl host_triplet=wasm32-unknown-linux-musl
unset LANG TERM
if [[ $package == grep ]]; then
	cd "$folder" || exit
	abs_srcdir=$PWD top_srcdir=.. folder=.
fi
exec bash "$folder/$script" 9>&2

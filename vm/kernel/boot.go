package kernel

import (
	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/linux"
)

// Where work starts, and the user's home.
const (
	Workspace = "/workspace"
	Home      = "/home/" + userName
)

// Environment is what every job starts with.
var Environment = map[string]string{
	"HOME":    Home,
	"LANG":    "C.UTF-8",
	"LOGNAME": userName,
	"PATH":    "/usr/local/bin:" + image.Prefix + "/bin:/usr/bin:/bin",
	"SHELL":   "/bin/bash",
	"TERM":    "xterm-256color",
	"USER":    userName,
}

const bashrc = `# Bash reads this file whenever it is interactive.
[[ $- == *i* ]] || return

PS1='\[\e[32m\]\u@\h\[\e[0m\]:\[\e[34m\]\w\[\e[0m\]\$ '
HISTCONTROL=ignoredups
shopt -s checkwinsize histappend
alias ls='ls --color=auto' grep='grep --color=auto'
`

const (
	folder  = linux.S_IFDIR | 0o755
	scratch = linux.S_IFDIR | 0o1777
	plain   = linux.S_IFREG | 0o644
	symlink = linux.S_IFLNK
)

// skeleton is a new VM's files, parents first. The text is a link's target or a file's contents.
var skeleton = []struct {
	path string
	mode uint32
	text string
}{
	{"/dev", folder, ""},
	{"/proc", folder, ""},
	{"/opt", folder, ""},
	{image.Prefix, folder, ""},
	{"/bin", symlink, image.Prefix[1:] + "/bin"},
	{"/usr", folder, ""},
	{"/usr/bin", symlink, ".." + image.Prefix + "/bin"},
	{"/usr/local", folder, ""},
	{"/usr/local/bin", folder, ""},
	{"/etc", folder, ""},
	{"/etc/passwd", plain, "root:x:0:0:root:/:/bin/bash\n" + userName + ":x:1000:1000:" + userName + ":" + Home + ":/bin/bash\n"},
	{"/etc/group", plain, "root:x:0:\n" + userName + ":x:1000:\n"},
	{"/etc/mtab", symlink, "../proc/mounts"},
	{"/etc/os-release", plain, "NAME=Dormouse\nID=dormouse\nPRETTY_NAME=Dormouse\n"},
	{"/etc/profile", plain, "# Login shells read this file.\n"},
	{"/etc/shells", plain, "/bin/sh\n/bin/bash\n"},
	{"/home", folder, ""},
	{Home, folder, ""},
	{Home + "/.bashrc", plain, bashrc},
	{Home + "/.profile", plain, "[ -z \"$BASH_VERSION\" ] || . ~/.bashrc\n"},
	{"/tmp", scratch, ""},
	{"/var", folder, ""},
	{"/var/tmp", scratch, ""},
	{Workspace, folder, ""},
}

// Boot returns the kernel of a new VM, which has files and no processes.
func Boot(host *Host, config Config) (*Kernel, error) {
	k := newKernel(host, config, 0)
	// The skeleton is the same in every VM, so it need not be committed, nor fit in their limits.
	k.Files = fs.New(k.Now, fs.Usage{Bytes: 1 << 20, Inodes: int64(len(skeleton)) + 1})
	for _, file := range skeleton {
		place, err := k.Files.Locate(nil, file.path, fs.Never)
		if err != nil {
			return nil, err
		}
		var inode *fs.Inode
		if file.mode == symlink {
			_, err = k.Files.Symlink(place, file.text)
		} else if inode, err = k.Files.Create(place, file.mode); err == nil {
			_, err = inode.Write(0, []byte(file.text))
		}
		if err != nil {
			return nil, err
		}
	}
	k.Files.Limit, k.durableEffects = fileLimit(config.Limits), k.allEffects()
	if err := k.mount(); err != nil {
		return nil, err
	}
	k.publish()
	return k, nil
}

// mount covers three folders, which can then be neither moved nor removed.
func (k *Kernel) mount() error {
	for _, root := range []*fs.Inode{k.dev.root, k.newProc(), k.host.image.Root} {
		if err := k.Files.Mount(root); err != nil {
			return err
		}
	}
	return nil
}

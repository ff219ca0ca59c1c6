const native = require("./internal/native");
const { check, errno } = require("./internal/errors");
const { signals } = require("./internal/signals");

function userInfo() {
  const [username, homedir, shell] = check(native.getpwuid(), "uv_os_get_passwd");
  return { uid: native.getuid(), gid: native.getgid(), username, homedir, shell };
}

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: { signals, errno: Object.fromEntries(Object.entries(errno).map(([code, number]) => [code, -number])) },
  userInfo,
  homedir: () => process.env.HOME || userInfo().homedir,
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  platform: () => process.platform,
  arch: () => process.arch,
  endianness: () => "LE",
  type: () => native.uname()[0],
  hostname: () => native.uname()[1],
  release: () => native.uname()[2],
  version: () => native.uname()[3],
  machine: () => native.uname()[4],
  uptime: () => native.sysinfo()[0],
  totalmem: () => native.sysinfo()[1],
  freemem: () => native.sysinfo()[2],
  availableParallelism: () => native.sysinfo()[3],
  loadavg: () => native.sysinfo().slice(4),
  cpus: () =>
    Array.from({ length: native.sysinfo()[3] }, () => ({
      model: "WebAssembly",
      speed: 0,
      times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 },
    })),
  networkInterfaces: () => ({}),
};

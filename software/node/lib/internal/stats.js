// What fs says about a file.
const { constants } = require("./fs-constants");

class FileType {
  /** @returns {number} */
  get _type() {
    return 0;
  }
  isFile() {
    return this._type === constants.S_IFREG;
  }
  isDirectory() {
    return this._type === constants.S_IFDIR;
  }
  isSymbolicLink() {
    return this._type === constants.S_IFLNK;
  }
  isFIFO() {
    return this._type === constants.S_IFIFO;
  }
  isSocket() {
    return this._type === constants.S_IFSOCK;
  }
  isCharacterDevice() {
    return this._type === constants.S_IFCHR;
  }
  isBlockDevice() {
    return this._type === constants.S_IFBLK;
  }
}

class Stats extends FileType {
  /** @param {number[]} fields */
  constructor(fields) {
    super();
    this.dev = fields[0];
    this.mode = fields[1];
    this.nlink = fields[2];
    this.uid = fields[3];
    this.gid = fields[4];
    this.rdev = fields[5];
    this.blksize = fields[6];
    this.ino = fields[7];
    this.size = fields[8];
    this.blocks = fields[9];
    this.atimeMs = fields[10];
    this.mtimeMs = fields[11];
    this.ctimeMs = this.birthtimeMs = fields[12];
    this.atime = new Date(Math.round(this.atimeMs));
    this.mtime = new Date(Math.round(this.mtimeMs));
    this.ctime = this.birthtime = new Date(Math.round(this.ctimeMs));
  }

  get _type() {
    return Number(this.mode) & constants.S_IFMT;
  }
}

class Dirent extends FileType {
  #type;

  /**
   * @param {string} name
   * @param {number} type
   * @param {string} parentPath
   */
  constructor(name, type, parentPath) {
    super();
    this.name = name;
    this.parentPath = this.path = parentPath;
    this.#type = type;
  }

  get _type() {
    return this.#type;
  }
}

module.exports = { Stats, Dirent };

// What `fs` says of a file.

class Entry {
  #kind;

  /** @param {FileKind} kind */
  constructor(kind) {
    this.#kind = kind;
  }

  isFile() { return this.#kind === 'file'; }
  isDirectory() { return this.#kind === 'folder'; }
  isSymbolicLink() { return this.#kind === 'link'; }
  isCharacterDevice() { return this.#kind === 'device'; }
  isBlockDevice() { return false; }
  isFIFO() { return false; }
  isSocket() { return false; }
}

class Dirent extends Entry {
  /** @param {string} name @param {FileKind} kind @param {string} folder */
  constructor(name, kind, folder) {
    super(kind);
    this.name = name;
    this.parentPath = folder;
    this.path = folder;
  }
}

/** The type of each kind, and the usual bits for one whose own the host cannot give. */
const MODES = { file: 0o100644, folder: 0o40755, link: 0o120777, device: 0o20666 };

class Stats extends Entry {
  /** @param {FileFacts} facts */
  constructor({ kind, bits, inode, size, accessed, modified }) {
    super(kind);
    this.mode = typeof bits === 'number' ? (MODES[kind] & 0o170000) | bits : MODES[kind];
    this.size = size;
    Object.assign(this, { dev: 1, ino: inode ?? 0, nlink: 1, uid: 1000, gid: 1000, blksize: 4096, blocks: Math.ceil(size / 512) });
    for (const [name, time] of Object.entries({ atime: accessed, mtime: modified, ctime: modified, birthtime: modified })) {
      Object.assign(this, { [`${name}Ms`]: time, [name]: new Date(Math.round(time)) });
    }
  }
}

module.exports = { Dirent, Stats };

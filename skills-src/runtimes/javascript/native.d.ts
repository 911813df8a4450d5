// What src/native gives each file of js/.

type Bytes = Uint8Array | string;
type Pairs = [string, string][];
type Callback = (...values: any[]) => any;
type FileKind = 'file' | 'folder' | 'link' | 'device';
type FileFacts = { kind: FileKind; bits?: number | null; inode?: number | null; size: number; accessed: number; modified: number };
type Sink = 'inherit' | 'capture' | 'output';
type UrlPart = 'protocol' | 'username' | 'password' | 'host' | 'hostname' | 'port' | 'pathname' | 'search' | 'hash';
type UrlParts = Record<UrlPart | 'href' | 'origin', string>;
type Prepared = { isModule: boolean; code: string | null; lines: number[]; freeNames: string[] };
/** Node's options are many, and most functions take a string or a callback in their place. */
type Options = Record<string, any>;

declare const native: {
  invocation: { arguments: string[]; environment: Pairs; folder: string };

  encode(text: string, encoding: string): ArrayBuffer;
  decode(bytes: Uint8Array, encoding: string): string;
  encodingName(label: string): string | undefined;
  decodeText(bytes: Uint8Array, label: string): [text: string, isMalformed: boolean];
  find(bytes: Uint8Array, wanted: Bytes, fromEnd?: boolean): number;
  compare(left: Uint8Array, right: Uint8Array): number;
  digest(algorithm: string, bytes: Bytes): ArrayBuffer;
  crc32(bytes: Bytes, initial?: number): number;
  convert(method: string, bytes: Bytes, level?: number): ArrayBuffer;

  /** `ways` holds letters: read, write, append, create, truncate, and x for exclusive. */
  open(path: string, ways: string): number;
  close(descriptor: number): void;
  /** Without a length, reads to the end. */
  read(descriptor: number, length?: number, position?: number | null): ArrayBuffer;
  write(descriptor: number, bytes: Bytes, position?: number | null): number;
  truncate(descriptor: number, length: number): void;
  setTimes(path: string, accessed: number, modified: number): void;
  stat(file: string | number, followsLinks: boolean): FileFacts;
  chmod(file: string | number, mode: number): void;
  /** Returns the earlier mask. */
  umask(mask: number): number;
  list(path: string): [name: string, kind: FileKind][];
  readlink(path: string): string;
  mkdir(path: string): void;
  rmdir(path: string): void;
  unlink(path: string): void;
  rename(from: string, to: string): void;
  chdir(path: string): void;

  compileEmbedded(name: string): Callback | undefined;
  setModuleHooks(load: (specifier: string, importer?: string) => number, describe: Callback): void;
  resolve(specifier: string, folder: string, condition: 'import' | 'require', findsTypeScript: boolean): string;
  prepare(path: string, text: string, isTypeScript: boolean): Prepared | { mistake: string; before: string };
  evaluateScript(path: string, text: string): any;
  parseModule(path: string, text: string): number;
  /** `evaluate` returns an object that has the names. */
  syntheticModule(names: string[], evaluate: () => object): number;
  evaluateModule(module: number): Promise<void>;
  namespace(module: number): any;

  /** Monotonic, in milliseconds. */
  now(): number;
  sleep(millis: number): void;
  random(length: number): ArrayBuffer;
  memorySize(): number;
  runJobs(): void;
  takeRejections(): Promise<unknown>[];
  promiseState(promise: Promise<unknown>): ['pending' | 'fulfilled' | 'rejected', unknown];
  /** Without input, shares standard input. The code is null after a time-out. */
  run(
    commandLine: string[], environment: Pairs, folder: string,
    input: Bytes | undefined, output: Sink, errors: Sink, timeout?: number,
  ): [code: number | null, output: ArrayBuffer, errors: ArrayBuffer];
  exit(code: number): never;

  /** Channels are known by numbers of their own, which are no descriptors. */
  pipe(isBounded: boolean): [reader: number, writer: number];
  openDevice(path: string): number;
  /** Does not wait. The result is undefined if nothing has arrived, and empty at the end. */
  readChannel(channel: number): ArrayBuffer | undefined;
  writeChannel(channel: number, bytes: Bytes): void;
  closeChannel(channel: number): void;
  spawn(commandLine: string[], environment: Pairs, folder: string, channels: number[]): number;
  /** Undefined while the program runs. */
  exitCode(program: number): number | undefined;
  /** Returns whether the program was running. */
  kill(program: number, signal: number): boolean;
  ownNumber(): number;

  /** Takes a value of `TZ`. */
  setLocalZone(setting: string): void;
  /** The name as the database spells it. For both functions, an undefined zone is the local one. */
  zoneName(zone: string | undefined): string | undefined;
  /** The milliseconds by which the zone is ahead of UTC. */
  zoneOffset(zone: string | undefined, time: number): number;
  /** A file of `locales/tables`. */
  localeTable(name: string): any;

  parseUrl(text: string, base?: string): UrlParts | undefined;
  changeUrl(href: string, part: UrlPart, value: string): UrlParts;
  parseQuery(query: string): Pairs;
  formatQuery(pairs: Pairs): string;
  request(
    method: string, url: string, headers: Pairs, body: Bytes, timeout?: number,
  ): [status: number, headers: Pairs, body: ArrayBuffer];
};

// Lists or calls the functions of a skill's JavaScript or TypeScript file. It runs in the sandbox; `mod.rs` has the
// protocol. Types and comments are gone at run time, so they are read from the file's text.

import { readFileSync, writeSync } from 'node:fs';

/** @typedef {Record<string, any>} Schema */
/** @typedef {{name: string, type?: string, isOptional: boolean, words: string}} Tag */

const MAX_DEPTH = 12;
/** A comment, a string, or any other token. */
const TOKEN = /\s*(\/\*[^]*?\*\/|\/\/.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\[^])*`|-?\.?\d(?:[eE][+-]|[\w.])*|[\p{ID_Continue}$]+|=>|\S)/uy;
/** With any line comments that follow it, such as a linter's. */
const DOC_COMMENT = /\/\*\*((?:[^*]|\*(?!\/))*)\*\/\s*(?:\/\/.*\s*)*/g;
const SCALARS = ['string', 'number', 'integer', 'boolean', 'null'];

/** A function cannot be a tool as it is written. */
class Unfit extends Error {}

/** Reads tokens from a place in a text. */
class Reader {
  /** @param {string} text */
  constructor(text, at = 0) {
    this.text = text;
    this.at = at;
    /** The doc comment before the token that was last looked at. */
    this.comment = '';
  }

  next() {
    this.comment = '';
    for (;;) {
      TOKEN.lastIndex = this.at;
      const token = TOKEN.exec(this.text)?.[1];
      if (token === undefined) return '';
      this.at = TOKEN.lastIndex;
      if (token.startsWith('/**')) this.comment = readComment(token.slice(3, -2)).words;
      else if (!/^\/[/*]/.test(token)) return token;
    }
  }

  peek() {
    const { at } = this;
    const token = this.next();
    this.at = at;
    return token;
  }

  /** @param {string} token */
  take(token) {
    return this.peek() === token && this.next() === token;
  }

  /** @param {string} token */
  expect(token) {
    if (!this.take(token)) throw new Unfit(`its types cannot be read: \`${this.peek()}\` is where \`${token}\` should be`);
  }

  /** The tokens up to a comma or a closing bracket that is not nested. */
  expression() {
    const tokens = [];
    for (let depth = 0; this.peek() !== '' && (depth > 0 || !/^[,)\]}]$/.test(this.peek())); ) {
      const token = this.next();
      depth += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
      tokens.push(token);
    }
    return tokens;
  }
}

/** A doc comment's own words, and its tags by their kind. @param {string} comment */
function readComment(comment) {
  const [summary, ...rest] = comment.replace(/^[ \t]*\*+ ?/gm, '').split(/(?:^|\s)@(?=[a-z]+\b(?!\/))/);
  const oneLine = (/** @type {string} */ text) => text.trim().split(/\s+/).join(' ');
  /** @type {Record<string, Tag[]>} */
  const tags = Object.create(null);
  for (const text of rest) {
    const reader = new Reader(text);
    const kind = reader.next().replace(/^(arg|argument)$/, 'param').replace(/^return$/, 'returns').replace(/^prop$/, 'property');
    let type;
    if (reader.take('{')) {
      const start = reader.at;
      do reader.expression();
      while (reader.take(','));
      type = text.slice(start, reader.at).trim();
      reader.take('}');
    }
    const [, optional, name, words] = /^\s*(?:\[([^\s=\]]+)(?:\s*=.*?)?\](?!\S)|(\S*))\s*(?:- )?([^]*)/.exec(text.slice(reader.at)) ?? [];
    const isOptional = optional !== undefined || Boolean(type?.endsWith('='));
    (tags[kind] ??= []).push({ name: optional ?? name, type: type?.replace(/=$/, ''), isOptional, words: oneLine(words) });
  }
  return { words: summary.trim().split(/\n\s*\n/).map(oneLine).join('\n'), tags };
}

/** The value of a token that is a string, a number or a boolean. @param {string} token */
function literal(token) {
  if (/^["']/.test(token)) return token.slice(1, -1).replace(/\\(.)/g, (_, c) => ({ n: '\n', t: '\t', r: '\r' })[String(c)] ?? c);
  const number = /^-?\.?\d/.test(token) ? Number(token.replaceAll('_', '')) : NaN;
  if (Number.isFinite(number)) return number;
  return token === 'true' || token === 'false' ? token === 'true' : undefined;
}

/** @returns {Schema} */
const emptyRecord = () => ({ type: 'object', properties: {}, required: [], additionalProperties: false });

/** @param {Schema} record @param {string} name @param {Schema} schema @param {boolean} isOptional @param {string} [words] */
function addProperty(record, name, { mayBeAbsent, ...schema }, isOptional, words) {
  record.properties[name] = words ? { ...schema, description: words } : schema;
  if (!isOptional && !mayBeAbsent) record.required.push(name);
}

/** The declarations in one file, and the schemas of the types that they use. */
class Declarations {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.comments = [...text.matchAll(DOC_COMMENT)].map((found) => ({ text: found[1], end: found.index + found[0].length }));
    this.depth = 0;
  }

  /** `mayBeAbsent` marks a union with `undefined`. @param {Reader} reader @returns {Schema} */
  type(reader) {
    if (++this.depth > MAX_DEPTH) throw new Unfit('one of its types holds itself, or is nested too deeply');
    const all = reader.take('?') ? [{ type: 'null' }] : [];
    reader.take('|');
    do {
      let schema = this.term(reader);
      while (reader.take('[')) {
        reader.expect(']');
        schema = { type: 'array', items: schema };
      }
      all.push(/** @type {any} */ (schema));
    } while (reader.take('|'));
    this.depth--;
    /** @type {Schema[]} */
    const branches = all.filter((branch) => branch.type !== 'undefined');
    const [first = { type: 'null' }] = branches;
    let schema = branches.length > 1 ? { anyOf: branches } : first;
    if (first.enum && branches.every((branch) => branch.enum && branch.type === first.type)) {
      schema = { type: first.type, enum: branches.flatMap((branch) => branch.enum) };
    }
    return branches.length < all.length ? { ...schema, mayBeAbsent: true } : schema;
  }

  /** @param {Reader} reader @returns {Schema} */
  term(reader) {
    reader.take('readonly');
    const token = reader.next();
    const value = literal(token);
    if (value !== undefined) return { type: typeof value, enum: [value] };
    if (token === '{') return this.members(reader);
    const inner = [];
    if (token === '(' || reader.take('<') || (reader.take('.') && reader.take('<'))) {
      do inner.push(this.type(reader));
      while (reader.take(','));
      reader.expect(token === '(' ? ')' : '>');
    }
    if (token === '(' || token === 'Promise') return inner[0] ?? {};
    if (SCALARS.includes(token.toLowerCase())) return { type: token.toLowerCase() };
    if (token === 'undefined' || token === 'void') return { type: 'undefined' };
    if (['any', 'unknown', '*'].includes(token)) return {};
    if (token === 'Array' || token === 'ReadonlyArray') return { type: 'array', items: inner[0] ?? {} };
    if (['object', 'Object', 'Record'].includes(token)) return { type: 'object', additionalProperties: inner[1] };
    return this.named(token);
  }

  /** @param {Reader} reader */
  members(reader) {
    const record = emptyRecord();
    while (!reader.take('}')) {
      const { comment } = reader;
      reader.take('readonly');
      const name = reader.next();
      const isOptional = reader.take('?');
      reader.expect(':');
      addProperty(record, /^["']/.test(name) ? name.slice(1, -1) : name, this.type(reader), isOptional, comment);
      if (!reader.take(',')) reader.take(';');
    }
    return record;
  }

  /** @param {string} name @returns {Schema} */
  named(name) {
    for (const found of this.text.matchAll(/^(?:export\s+)?(?:type\s+(\S+?)\s*=|interface\s+(\S+?)\s*(?=\{))/gm)) {
      if ((found[1] ?? found[2]) === name) return this.type(new Reader(this.text, found.index + found[0].length));
    }
    for (const { text } of this.comments.filter(({ text }) => text.includes('@typedef'))) {
      const { typedef = [], property } = readComment(text).tags;
      const tag = typedef.find((tag) => tag.name === name);
      if (tag) return property ? this.record(property) : this.written(tag.type ?? '*');
    }
    throw new Unfit(`the type \`${name}\` has no form in JSON, or is not declared in this file`);
  }

  /** @param {string} type */
  written(type) {
    const reader = new Reader(type);
    const schema = this.type(reader);
    if (reader.peek() !== '') throw new Unfit(`the type \`${type}\` has no form in JSON`);
    return schema;
  }

  /** The record whose fields are the tags that start with `prefix`. @param {Tag[]} tags */
  record(tags, prefix = '') {
    const record = emptyRecord();
    for (const tag of tags.filter(({ name }) => name.startsWith(prefix) && !name.includes('.', prefix.length))) {
      addProperty(record, tag.name.slice(prefix.length), this.documented(tag, tags) ?? {}, tag.isOptional, tag.words);
    }
    return record;
  }

  /** @param {Tag | undefined} tag @param {Tag[]} tags @returns {Schema | undefined} */
  documented(tag, tags) {
    if (tag && tags.some(({ name }) => name.startsWith(`${tag.name}.`))) return this.record(tags, `${tag.name}.`);
    return tag?.type ? this.written(tag.type) : undefined;
  }

  /** The doc comment of the function that has one of these names, and a reader at its parameters. @param {string[]} names */
  find(names) {
    const head = /(?:export\s+)?(?:(?:async\s+)?function\s+([^\s(]+)|(?:(?:const|let|var)\s+|(?:module\.)?exports\.)([^\s=]+)\s*=\s*(?:async\b\s*)?(?:function\b[^(]*)?)/y;
    for (const { text, end } of this.comments) {
      head.lastIndex = end;
      const found = head.exec(this.text);
      if (found && names.includes(found[1] ?? found[2])) return { ...readComment(text), reader: new Reader(this.text, head.lastIndex) };
    }
    return undefined;
  }

  /** What a model is told of a function, and the argument for each of its parameters; `null` takes them all. @param {string[]} names */
  signature(...names) {
    const found = this.find(names);
    if (!found?.words) {
      throw new Unfit('it needs a /** doc comment */ in this file, which is what the model reads; if it is no tool, do not export it');
    }
    const { words, tags: { param: tags = [], returns }, reader } = found;
    let input = emptyRecord();
    /** @type {(string | null)[]} */
    const order = [];
    const hasBrackets = reader.take('(');
    while (hasBrackets ? !reader.take(')') : order.length === 0) {
      const { comment } = reader;
      const name = reader.next();
      if (name === '{') {
        do reader.expression();
        while (reader.take(','));
        reader.expect('}');
      } else if (!/^[\p{ID_Start}$_]/u.test(name)) throw new Unfit('each of its parameters needs a plain name');
      const isOptional = reader.take('?');
      const tag = tags.find((tag) => (name === '{' ? !tag.name.includes('.') : tag.name === name));
      const typed = reader.take(':') ? this.type(reader) : this.documented(tag, tags);
      const initial = reader.take('=') ? reader.expression() : [];
      const fallback = initial.length === 1 ? literal(initial[0]) : undefined;
      const schema = typed ?? (fallback === undefined ? undefined : { type: typeof fallback });
      if (name === '{') {
        if (!schema?.properties) throw new Unfit('its parameter needs a type that names each field, as in `@param {string} options.path`');
        input = schema;
      } else {
        if (!schema) throw new Unfit(`\`${name}\` needs a type, as in \`@param {string} ${name}\``);
        const mayBeLeftOut = isOptional || initial.length > 0 || Boolean(tag?.isOptional);
        addProperty(input, name, { ...schema, default: fallback }, mayBeLeftOut, tag?.words || comment);
      }
      order.push(name === '{' ? null : name);
      reader.take(',');
    }
    if (order.length > 1 && order.includes(null)) throw new Unfit('a parameter that is taken apart must be its only one');
    return { words, input, order, output: this.output(reader, returns?.[0].type) };
  }

  /** @param {Reader} reader @param {string} [documented] @returns {Schema} */
  output(reader, documented) {
    try {
      const { mayBeAbsent, ...schema } = reader.take(':') ? this.type(reader) : this.written(documented ?? '*');
      return mayBeAbsent || reader.peek() === '&' ? {} : schema;
    } catch (error) {
      if (!(error instanceof Unfit)) throw error;
      // What it returns may still be JSON, such as a tuple.
      this.depth = 0;
      return {};
    }
  }
}

/** @param {string} path @param {string} [wanted] @param {string} [json] */
async function answer(path, wanted, json = '{}') {
  const exported = await import(path);
  const declarations = new Declarations(readFileSync(path, 'utf8').replace(/^\ufeff/, '').replace(/\r\n?/g, '\n'));
  if (wanted !== undefined) {
    const given = new Map(Object.entries(JSON.parse(json)));
    const { order } = declarations.signature(wanted, exported[wanted].name);
    return exported[wanted](...order.map((name) => (name === null ? Object.fromEntries(given) : given.get(name))));
  }
  const isClass = (/** @type {Function} */ value) => Object.getOwnPropertyDescriptor(value, 'prototype')?.writable === false;
  const functions = Object.entries(exported).filter(([, value]) => typeof value === 'function' && !isClass(value));
  return functions.filter(([name]) => name !== 'default' && !name.startsWith('_')).map(([name, value]) => {
    try {
      const { words, input, output } = declarations.signature(name, value.name);
      return { name, description: words, input_schema: input, output_schema: output };
    } catch (error) {
      throw error instanceof Unfit ? new Unfit(`\`${name}\` cannot be a tool: ${error.message}`) : error;
    }
  });
}

/** JSON would quietly make these `{}` or `null`. @param {string} _ @param {unknown} value */
function refuseLoss(_, value) {
  const isLost = value instanceof Map || value instanceof Set || (typeof value === 'number' && !Number.isFinite(value));
  if (isLost) throw new Unfit(`its result holds ${value}, which has no form in JSON`);
  return value;
}

const [mark, path, wanted, json] = process.argv.splice(1);
let line;
try {
  line = JSON.stringify({ result: (await answer(path, wanted, json)) ?? null }, refuseLoss);
} catch (error) {
  if (!(error instanceof Unfit)) console.error(error);
  line = JSON.stringify({ failed: error instanceof Unfit ? error.message : String(error) });
}
writeSync(1, `${mark}${line}\n`);
// A timer that was left running must not hold up the answer.
process.exit(0);

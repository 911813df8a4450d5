// `ReadableStream`: enough to read a body, and to make one.

class ReadableStream {
  #chunks;

  /** @param {Options} [source] */
  constructor(source = {}) {
    /** @type {any[]} */
    const queue = [];
    /** @type {{error?: unknown} | undefined} */
    let end;
    let wake = () => {};
    /** @type {Record<string, Callback>} */
    const controller = {
      enqueue: (chunk) => [queue.push(chunk), wake()],
      close: () => [(end ??= {}), wake()],
      error: (error) => [(end ??= { error }), wake()],
    };
    Promise.resolve(source.start?.(controller)).catch(controller.error);
    this.#chunks = (async function* () {
      while (queue.length > 0 || !end) {
        if (queue.length === 0) {
          const woken = new Promise((resolve) => (wake = () => resolve(undefined)));
          await source.pull?.(controller);
          await woken;
        }
        yield* queue.splice(0);
      }
      if (end.error) throw end.error;
    })();
  }

  getReader() {
    return { read: () => this.#chunks.next(), cancel: () => this.cancel(), releaseLock() {} };
  }

  async cancel() {
    await this.#chunks.return();
  }

  [Symbol.asyncIterator]() {
    return this.#chunks;
  }
}

/** @param {Uint8Array} bytes */
function streamOf(bytes) {
  /** @type {Callback} */
  const start = (controller) => {
    if (bytes.length > 0) controller.enqueue(new Uint8Array(bytes));
    controller.close();
  };
  return new ReadableStream({ start });
}

module.exports = { ReadableStream, streamOf };

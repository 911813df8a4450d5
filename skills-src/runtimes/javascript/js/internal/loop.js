// The event loop. Every operation blocks, so an asynchronous one is a task that runs in a later turn.

const state = require('./state.js');

/** @typedef {{task: () => void, isReferenced: boolean, rank: number, due: number}} Timer */

/** @type {(() => void)[]} */
const ticks = [];
/** @type {(() => void)[]} */
const tasks = [];
/** In the order in which they fire. @type {Timer[]} */
const timers = [];
let turnStarted = native.now();
let isExiting = false;

/** @param {Callback} callback @param {unknown[]} values */
function nextTick(callback, ...values) {
  ticks.push(() => callback(...values));
}

/** @param {() => void} callback */
function queueMicrotask(callback) {
  Promise.resolve().then(() => guard(callback));
}

/** @param {() => void} task */
function defer(task) {
  tasks.push(task);
}

/** Runs a blocking operation in a later turn. @template T @param {() => T} operation @returns {Promise<Awaited<T>>} */
function later(operation) {
  return /** @type {Promise<Awaited<T>>} */ (new Promise((resolve) => defer(() => resolve(undefined))).then(operation));
}

/** Node's callback form of a blocking function. @param {Callback} operation @returns {Callback} */
function withCallback(operation) {
  return (...values) => {
    const callback = values.pop();
    if (typeof callback !== 'function') throw require('./errors.js').wrongType('cb', 'of type function', callback);
    defer(() => {
      let result;
      try {
        result = operation(...values);
      } catch (error) {
        return callback(error);
      }
      return result === undefined ? callback(null) : callback(null, result);
    });
  };
}

/** @param {Timer} timer @param {number} delay */
function schedule(timer, delay) {
  timer.due = native.now() + delay;
  // Timers set in one turn fire in the order of their delays, however slowly that turn ran.
  timer.rank = turnStarted + delay;
  let index = timers.length;
  while (index > 0 && timers[index - 1].rank > timer.rank) index--;
  timers.splice(index, 0, timer);
}

/** @param {Timer} timer */
function cancel(timer) {
  const index = timers.indexOf(timer);
  if (index >= 0) timers.splice(index, 1);
}

/** @param {number | string} [code] @returns {never} */
function exit(code) {
  state.exitCode = code ?? state.exitCode;
  if (!isExiting) {
    isExiting = true;
    guard(() => state.emit('exit', Number(state.exitCode ?? 0)));
  }
  return native.exit(Number(state.exitCode ?? 0));
}

/** Deals with what nothing caught. @param {unknown} error */
function fail(error, origin = 'uncaughtException') {
  let [shown, code] = [error, 1];
  try {
    if (state.emit('uncaughtException', error, origin)) return;
  } catch (second) {
    [shown, code] = [second, 7];
  }
  const text = require('./inspect.js').inspect(shown);
  native.write(2, shown instanceof Error ? `${text}\n` : `Uncaught ${text}\n`);
  exit(code);
}

/** @param {() => unknown} task */
function guard(task) {
  try {
    task();
  } catch (error) {
    fail(error);
  }
}

/** Runs a task, and then the ticks and microtasks that follow from it. @param {() => void} task */
function turn(task) {
  guard(task);
  for (;;) {
    while (ticks.length > 0) ticks.splice(0).forEach(guard);
    guard(native.runJobs);
    if (ticks.length > 0) continue;
    const rejected = native.takeRejections();
    if (rejected.length === 0) return;
    for (const promise of rejected) {
      const [, reason] = native.promiseState(promise);
      guard(() => state.emit('unhandledRejection', reason, promise) || fail(reason, 'unhandledRejection'));
    }
  }
}

function hasWork() {
  return tasks.length > 0 || timers.some((timer) => timer.isReferenced);
}

function runRound() {
  if (tasks.length === 0) native.sleep(Math.max(0, timers[0].due - native.now()));
  const now = native.now();
  while (timers.length > 0 && timers[0].due <= now) {
    const [timer] = timers.splice(0, 1);
    turnStarted = timer.rank;
    turn(timer.task);
    // A faster engine would have run this timer's tasks before a later timer fell due.
    if (tasks.length > 0 && timers[0]?.rank > timer.rank) break;
  }
  for (const task of tasks.splice(0)) {
    turnStarted = native.now();
    turn(task);
  }
}

/** @param {() => Promise<void> | void} start Returns a promise if the script is an ES module. */
function run(start) {
  let isUnsettled = false;
  turn(() => {
    const evaluated = start();
    if (!evaluated) return;
    isUnsettled = true;
    evaluated.catch(fail).then(() => (isUnsettled = false));
    // In Node a module runs as a microtask, so its microtasks come before its ticks.
    native.runJobs();
  });
  do {
    while (hasWork()) runRound();
    turn(() => state.emit('beforeExit', Number(state.exitCode ?? 0)));
  } while (hasWork());
  exit(state.exitCode ?? (isUnsettled ? 13 : 0));
}

module.exports = { nextTick, queueMicrotask, defer, later, withCallback, schedule, cancel, exit, run };

// `util.types`.

/** @param {Function} Kind */
const isA = (Kind) => (/** @type {unknown} */ value) => value instanceof Kind;
/** @param {RegExp} tag */
const isTagged = (tag) => (/** @type {unknown} */ value) => tag.test(Object.prototype.toString.call(value));

module.exports = {
  isDate: isA(Date), isRegExp: isA(RegExp), isMap: isA(Map), isSet: isA(Set), isPromise: isA(Promise),
  isNativeError: isA(Error), isArrayBuffer: isA(ArrayBuffer), isAnyArrayBuffer: isTagged(/ArrayBuffer]/),
  isUint8Array: isA(Uint8Array), isTypedArray: isA(Object.getPrototypeOf(Uint8Array)), isDataView: isA(DataView),
  isArrayBufferView: ArrayBuffer.isView, isAsyncFunction: isTagged(/Async\w*Function]/),
  isGeneratorFunction: isTagged(/GeneratorFunction]/),
};

exports.count = 0;
exports.add = (/** @type {number} */ step) => (exports.count += step);

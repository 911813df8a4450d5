import { basename } from 'node:path';
import { Colour, Sized, Square } from './siblings/shapes';
import { Square as Same } from './siblings/shapes.js';

const square = new Square(2) satisfies Sized;
console.log(square.describe(), Colour.Red, Same === Square, basename(__filename));
console.log(/typescript_runs\.ts:(\d+)/.exec(new Error().stack ?? '')?.[1]);
